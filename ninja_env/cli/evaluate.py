"""``ninja-env evaluate``"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ninja_env.cli.options import (
    env_of_runs_option,
    greedy_option,
    keyword_options,
    parse_series,
    trust_option,
)
from ninja_env.engine import SettingError

FAILED_STATUS = 1
OUT_FOLDER = click.Path(file_okay=False, writable=True, path_type=Path)

_OPTIONS = (
    keyword_options("test"),
    click.option(
        "--seeds",
        default="0:1000",
        show_default=True,
        metavar="SEEDS",
        help="A range that excludes its end, a list such as 3,8,20:30, or a file of seeds.",
    ),
    greedy_option,
    click.option(
        "--regret/--no-regret",
        default=True,
        show_default=True,
        help="On Tiny and Tabular, report how much chance of winning each agent gave up.",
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
        "--load-seconds",
        type=float,
        metavar="S",
        help="The longest that an isolated agent may take to load, with any training that it does "
        "then.  [default: 120, or ten moves]",
    ),
    click.option(
        "--memory-mb",
        type=int,
        metavar="MB",
        help="The most memory that an isolated agent may use.  [default: 2048]",
    ),
    click.option("--resume", is_flag=True, help="Play only the episodes that --out lacks."),
    click.option(
        "--overwrite", is_flag=True, help="Drop the episodes in --out of an unfinished evaluation."
    ),
    trust_option,
)


class _Outage(click.ClickException):
    exit_code = 3


def evaluation_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that ``evaluate`` and ``grade`` share."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def call(function: Callable[..., Any], *arguments: Any, keywords: Any, **options: Any) -> Any:
    """Call ``evaluate`` or ``grade`` with the command's options."""
    from ninja_agents.evaluation import AgentWarning
    from ninja_agents.text import RefusedError, ServiceError

    options |= {"split": keywords.pop("split"), "progress": sys.stderr.isatty()}
    with warnings.catch_warnings(action="ignore", category=AgentWarning):  # The tables have them.
        try:
            return function(*arguments, settings=keywords, **options)
        except RefusedError:
            raise
        except ServiceError as error:
            raise _Outage(str(error)) from None


@click.command("evaluate")
@click.argument("agents", metavar="[NAME=]AGENT...", nargs=-1, required=True)
@env_of_runs_option
@evaluation_options
@click.option(
    "--sweep",
    multiple=True,
    metavar="KEY=VALUES",
    callback=lambda _context, _option, assignments: parse_series("--sweep", assignments) or None,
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
def command(agents: tuple[str, ...], **options: Any) -> int:
    """Compare agents on the same levels and dice.

    An AGENT is a built-in one such as random, planner or pretrained, a run folder, a .safetensors
    file, an SB3 .zip, a Q-table as .npy, or your own code as agent.py, agent.py:name, work.ipynb
    or module:callable. `ninja-env list` shows each id's built-in agents. Agents with the same NAME
    are runs of one method. The folder of `play --seeds` brings its players, its id and its seeds.

    Without --trust, a trained agent's files run no code but that of your working folder.

    The exit status is 1 if an agent failed, and 3 if a language model's service is down.
    """
    from ninja_agents.evaluation import evaluate

    if click.get_current_context().get_parameter_source("seeds") is ParameterSource.DEFAULT:
        del options["seeds"]  # A study has its own.
    results = call(evaluate, agents, keep_going=True, **options)
    if results.is_empty:
        reasons = (x for task in results.evaluations.values() for x in task.load_failures.values())
        raise SettingError("\n".join(reasons))
    results.show()
    if results.saved_in is not None:
        files = "episodes.csv, summary.json, report.html, tables and plots"
        click.echo(f"\nWrote {files} in {results.saved_in}")
    return FAILED_STATUS if results.has_failures else 0
