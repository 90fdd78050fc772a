"""``ninja-env evaluate``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ninja_env.cli.evaluating import (
    FAILED_STATUS,
    OUT_FOLDER,
    announce,
    evaluation_options,
    evaluator_for,
)
from ninja_env.cli.sweeps import parse_sweep
from ninja_env.engine import SettingError


@click.command("evaluate")
@click.argument("agents", metavar="[NAME=]AGENT...", nargs=-1, required=True)
@evaluation_options
@click.option(
    "--sweep",
    multiple=True,
    metavar="KEY=VALUES",
    callback=lambda _context, _option, assignments: parse_sweep(assignments),
    help="Evaluate at each value of a keyword, as in size=11,15,21. A second --sweep changes in "
    "step with the first, as in max_episode_steps=150,200,300 or max_episode_steps=15*size.",
)
@click.option(
    "--suite",
    metavar="SUITE",
    help="Evaluate on several ids: skills, all (those that an agent fits), or a list with commas. "
    "In an agent's path, {env} stands for the id.",
)
@click.option(
    "--isolate",
    is_flag=True,
    help="Run each agent's own code in a process that gets only observations and masks. This is "
    "not a sandbox.",
)
@click.option("--ray", "ray_address", metavar="ADDRESS", help="Play on this Ray cluster instead.")
@click.option(
    "--out",
    type=OUT_FOLDER,
    metavar="DIR",
    help="Write the results, a report, tables and plots here, replacing earlier ones.",
)
@click.option("--replays", is_flag=True, help="Also write a replay of every episode. Needs --out.")
def command(
    agents: tuple[str, ...],
    env_id: str,
    sweep: dict[str, list[Any]] | None,
    suite: str | None,
    out: Path | None,
    replays: bool,
    **options: Any,
) -> int:
    """Compare agents on the same levels and dice.

    An AGENT is a built-in one such as random, planner or pretrained, a run folder, a .safetensors
    file, an SB3 .zip, or your own code as agent.py, agent.py:name or module:callable.
    `ninja-env list` shows each id's built-in agents. Agents with the same NAME are runs of one
    method.

    Opening an SB3 .zip can run code, so open only those you trust. A run folder is read through
    its .safetensors file, which cannot.

    The exit status is 1 if an agent failed or tampered with its env.
    """
    from ninja_agents.evaluation import MultiTaskEvaluation, plan_tasks, tasks_for

    if replays and out is None:
        raise SettingError("--replays needs a folder to write to: add --out DIR.")
    evaluator, settings = evaluator_for(out=out, **options)
    is_default = (
        click.get_current_context().get_parameter_source("env_id") is ParameterSource.DEFAULT
    )
    tasks = tasks_for(None if is_default else env_id, settings, sweep, suite)
    planned = None if tasks is None else plan_tasks(evaluator, agents, tasks)
    if planned is None:
        plans = [evaluator.plan(agents, env_id, settings)]
        plans[0].require_an_agent()
    else:
        plans = list(planned.plans.values())
        for failure in planned.failures:
            click.echo(failure, err=True)
    announce(plans)
    with evaluator.holding_out():
        played = evaluator.play(plans)
        if planned is None:
            played[0].require_an_agent()
        evaluation = played[0] if planned is None else MultiTaskEvaluation(planned, played)
        evaluation.show()
        if out is not None:
            out = evaluation.save(out, replays=replays)
            files = "episodes.csv, summary.json, report.html, tables and plots"
            click.echo(f"\nWrote {files} in {out}")
    return FAILED_STATUS if evaluation.has_failures else 0
