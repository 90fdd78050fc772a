"""What ``evaluate`` and ``grade`` share: their options, and their words about failed agents."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ninja_env.cli.options import (
    SPLIT,
    env_option,
    level_option,
    set_option,
    with_level,
    with_split,
)

if TYPE_CHECKING:
    from ninja_agents.evaluation import Evaluator, Plan

FAILED_STATUS = 1
OUT_FOLDER = click.Path(file_okay=False, writable=True, path_type=Path)

_OPTIONS = (
    env_option,
    set_option,
    level_option,
    click.option(
        "--seeds",
        default="0:1000",
        show_default=True,
        metavar="SEEDS",
        help="A range that excludes its end, a list such as 3,8,20:30, or a file of seeds.",
    ),
    click.option("--split", type=SPLIT, help="The levels to draw from.  [default: test]"),
    click.option(
        "--greedy/--sampled",
        default=False,
        help="Take the likeliest action, or sample one with the episode's seed.  "
        "[default: sampled]",
    ),
    click.option(
        "--regret/--no-regret",
        default=True,
        show_default=True,
        help="On Tiny, solve each level and report how much chance of winning each agent gave up.",
    ),
    click.option(
        "--workers", default=1, show_default=True, metavar="N", help="Play on this many processes."
    ),
    click.option(
        "--move-seconds",
        type=float,
        metavar="S",
        help="The longest that an isolated agent may take for a move.  [default: 1]",
    ),
    click.option(
        "--memory-mb",
        type=int,
        metavar="MB",
        help="The most memory that an isolated agent may use.  [default: 2048]",
    ),
    click.option("--resume", is_flag=True, help="Play only the episodes that --out lacks."),
)


def evaluation_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that `evaluator_for` takes, and ``env_id``."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def evaluator_for(
    settings: dict[str, Any], level: Path | None, split: str | None, **options: Any
) -> tuple[Evaluator, dict[str, Any]]:
    """Return the evaluator that the options describe, and the env keywords."""
    from ninja_agents.evaluation import Evaluator

    settings = with_split(with_level(settings, level), split, "test")
    shown = sys.stderr.isatty()
    evaluator = Evaluator(split=settings.pop("split"), keep_going=True, progress=shown, **options)
    return evaluator, settings


def announce(plans: Sequence[Plan]) -> None:
    """Say before any play which agents could not be loaded, and whether the play will be slow."""
    failures = dict.fromkeys(each for plan in plans for each in plan.load_failures.items())
    for name, text in failures:
        click.echo(f"{name} could not be loaded: {text.splitlines()[-1]}", err=True)
    if any(plan.conditions.regret for plan in plans) and sys.stderr.isatty():
        click.echo("Solving each level. --workers is quicker, and so is --no-regret.", err=True)
