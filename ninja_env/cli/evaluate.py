"""``ninja-env evaluate``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ninja_env.cli.evaluating import (
    FAILED_STATUS,
    OUT_FOLDER,
    announce,
    evaluation_options,
    evaluator_for,
)
from ninja_env.engine import SettingError


@click.command("evaluate")
@click.argument("agents", metavar="[NAME=]AGENT...", nargs=-1, required=True)
@evaluation_options
@click.option(
    "--isolate",
    is_flag=True,
    help="Run each agent's own code in a process that gets only observations and masks.",
)
@click.option("--ray", "ray_address", metavar="ADDRESS", help="Play on this Ray cluster instead.")
@click.option(
    "--out",
    type=OUT_FOLDER,
    metavar="DIR",
    help="Write episodes.csv, summary.json and report.html here, replacing earlier ones.",
)
@click.option("--replays", is_flag=True, help="Also write a replay of every episode. Needs --out.")
def command(
    agents: tuple[str, ...], env_id: str, out: Path | None, replays: bool, **options: Any
) -> int:
    """Compare agents on the same levels and dice.

    An AGENT is a word (random, beeline, planner, pretrained; `ninja-env list` has each id's), a
    run folder, a .safetensors file, an SB3 .zip, or your own code as agent.py, agent.py:name or
    module:callable. Agents with the same NAME are runs of one method.

    Opening an SB3 .zip can run code, so open only those you trust. A run folder is read through
    its .safetensors file, which cannot.

    The exit status is 1 if an agent failed or tampered with its env.
    """
    if replays and out is None:
        raise SettingError("--replays needs a folder to write to: add --out DIR.")
    evaluator, settings = evaluator_for(out=out, **options)
    plan = evaluator.plan(agents, env_id, settings)
    plan.require_an_agent()
    announce([plan])
    (evaluation,) = evaluator.play([plan])
    evaluation.require_an_agent()
    evaluation.show()
    if out is not None:
        evaluation.save(out, replays=replays)
        click.echo(f"\nWrote episodes.csv, summary.json and report.html in {out}")
    return FAILED_STATUS if evaluation.has_failures else 0
