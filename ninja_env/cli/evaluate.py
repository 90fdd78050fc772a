"""``ninja-env evaluate``"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

import click

from ninja_env.cli.options import (
    SPLIT,
    env_option,
    level_option,
    set_option,
    with_level,
    with_split,
)
from ninja_env.engine import SettingError


@click.command("evaluate")
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@env_option
@set_option
@level_option
@click.option(
    "--seeds",
    default="0:1000",
    show_default=True,
    metavar="SEEDS",
    help="A range (without its end), a list such as 3,8,20:30, or a file with a seed on each line.",
)
@click.option("--split", type=SPLIT, help="The levels to draw from.  [default: test]")
@click.option(
    "--greedy/--sampled",
    default=False,
    help="Take the likeliest action, or sample one with the episode's seed.  [default: sampled]",
)
@click.option(
    "--regret/--no-regret",
    default=True,
    show_default=True,
    help="On Tiny, solve each level and report the win probability lost against that optimum.",
)
@click.option("--workers", default=1, show_default=True, metavar="N", help="Local processes.")
@click.option("--ray", "ray_address", metavar="ADDRESS", help="Play on this Ray cluster instead.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    metavar="DIR",
    help="Write episodes.csv, summary.json and report.html here, replacing earlier ones.",
)
@click.option("--replays", is_flag=True, help="Also write a replay of every episode. Needs --out.")
def command(
    agents: tuple[str, ...],
    env_id: str,
    settings: dict[str, Any],
    level: Path | None,
    seeds: str,
    split: str | None,
    greedy: bool,
    regret: bool,
    workers: int,
    ray_address: str | None,
    out: Path | None,
    replays: bool,
) -> None:
    """Compare agents on the same levels and dice.

    An AGENT is a word (random, beeline, planner, pretrained; `ninja-env list` has each id's), a
    run folder, a .safetensors file, an SB3 .zip, or module:callable for your own.

    Opening an SB3 .zip can run code, so open only those you trust. A run folder is read through
    its .safetensors file, which cannot.
    """
    from ninja_agents.evaluation import evaluate, has_regret

    if replays and out is None:
        raise SettingError("--replays needs a folder to write to: add --out DIR.")
    if out is not None:
        _check_writable(out)
    settings = with_split(with_level(settings, level), split, "test")
    if regret and has_regret(env_id) and sys.stderr.isatty():
        click.echo("Solving each level. --workers is quicker, and so is --no-regret.", err=True)
    evaluation = evaluate(
        agents,
        env_id,
        seeds=seeds,
        split=settings.pop("split"),
        settings=settings,
        greedy=greedy,
        regret=regret,
        workers=workers,
        ray_address=ray_address,
    )
    evaluation.show()
    if out is not None:
        evaluation.save(out, replays=replays)
        click.echo(f"\nWrote episodes.csv, summary.json and report.html in {out}")


def _check_writable(out: Path) -> None:
    """Check the output folder first, so that a long evaluation is not played in vain."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise SettingError(f"--out {out}: {nearest} is not a writable folder. Choose another.")
