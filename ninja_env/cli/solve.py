"""``ninja-env solve``"""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path
from typing import Any

import click

from ninja_agents.solver import (
    ARROWS,
    MAX_STATES,
    Solution,
    SolverLimitError,
    ValueMap,
    solve,
    value_map,
)
from ninja_env.cli.options import SEED, keyword_options, picture_option
from ninja_env.engine import Point
from ninja_env.envs import DEFAULT_ID, STEP_LIMIT, TINY_ID, NinjaEnv, has_text_levels
from ninja_env.files import write_bytes
from ninja_env.replays import Setup, marked_png

FORMAT_VERSION = 1
_DIGITS = 12


@click.command("solve")
@click.option(
    "--env",
    "env_id",
    metavar="ID",
    help="An environment id, or module:Id for your own.  "
    f"[default: {TINY_ID}, or with a text level {DEFAULT_ID}]",
)
@keyword_options("test")
@click.option(
    "--seed", type=SEED, default=0, show_default=True, metavar="N", help="The level's seed."
)
@click.option("--json", "as_json", is_flag=True, help="Print the solution as JSON.")
@picture_option("png", "Also draw the values and the policy in this file.")
@click.option(
    "--max-states",
    default=MAX_STATES,
    show_default=True,
    metavar="N",
    help="Refuse a level with more states than this.",
)
def command(
    env_id: str | None,
    keywords: dict[str, Any],
    seed: int,
    as_json: bool,
    png: Path | None,
    max_states: int,
) -> None:
    """Find the optimal policy for a small level.

    It prints the best possible probability of winning, the value of each first action, and a map
    of the values. The probability is taken over all random outcomes, with no discount and within
    the step limit.
    """
    limit = keywords.pop(STEP_LIMIT, None)
    is_drawn = has_text_levels(keywords)
    env = NinjaEnv(env_id or (DEFAULT_ID if is_drawn else TINY_ID), **keywords)
    env.limited(limit).reset(seed=seed)
    solution = solve(env, max_states=max_states)
    try:
        chart = value_map(env, max_states=max_states)
    except SolverLimitError as error:
        if png is not None:
            raise SolverLimitError(f"--png starts from every cell. {error}") from None
        chart = None
    if as_json:
        click.echo(json.dumps(_figures(env, solution, chart)))
    else:
        where = "a text level" if is_drawn else f"{keywords['split']} seed {seed}"
        if env.game.rules.scatters or env.game.rules.is_level_set:
            where = f"the text level of seed {seed}"
        click.echo(f"{env.preset.id}, {where}\n\n{_summary(solution, chart)}")
    if png is not None and chart is not None:
        write_bytes(png, marked_png(chart.to_png()))


def _summary(solution: Solution, chart: ValueMap | None) -> str:
    table = solution.table
    chances, best = solution.q_values[table.start], solution.policy[table.start]
    lines = [
        table.describe(table.start),
        "",
        f"win probability  {solution.win_probability:.6f}  (V* at the start)",
        f"expected steps   {solution.expected_steps:.2f}",
        f"step limit       {solution.steps_left or 'none'}",
        f"states           {table.n_states:,}",
        "",
        "Q* at the start",
        *(
            f"  {name:<6} {chances[action]:.6f}{'  best' if action == best else ''}"
            for action, name in enumerate(table.action_names)
        ),
        "",
    ]
    if chart is None:
        return "\n".join([*lines, "A map of the values takes more states: raise --max-states."])
    title = "V* in percent and the best move, if the player had just stepped on each cell"
    return "\n".join([*lines, title, _printable(chart.to_text())])


def _printable(text: str) -> str:
    """Replace the arrows with letters if stdout, such as an old console, cannot encode them."""
    try:
        text.encode(sys.stdout.encoding or "ascii")
    except UnicodeEncodeError:
        return text.translate(str.maketrans(ARROWS, "UDLRW"))
    return text


def _figures(env: NinjaEnv, solution: Solution, chart: ValueMap | None) -> dict[str, Any]:
    table, steps = solution.table, solution.expected_steps
    setup = Setup.complete(env.preset.reference, {**env.settings, STEP_LIMIT: env.step_limit})
    setup = setup.of_episode(env.game.seed)
    names = table.action_names

    def by_cell(figures: dict[Point, Any]) -> list[list[Any]]:
        columns, rows = range(env.dungeon.width), range(env.dungeon.height)
        return [[figures.get(Point(x, y)) for x in columns] for y in rows]

    def tidy(figure: float) -> float:
        return round(float(figure), _DIGITS)

    return {
        "version": FORMAT_VERSION,
        "env_id": env.preset.id,
        "split": None if env.game.rules.text_levels else setup.split,
        "seed": env.game.seed,
        "settings": setup.settings,
        "map": env.to_text().splitlines(),
        "states": table.n_states,
        "win_probability": tidy(solution.win_probability),
        "expected_steps": round(steps, _DIGITS // 2) if math.isfinite(steps) else None,
        "q_values": dict(zip(names, map(tidy, solution.q_values[table.start]), strict=True)),
        "best_action": names[solution.policy[table.start]],
        "values": chart and by_cell({at: tidy(value) for at, value in chart.values.items()}),
        "policy": chart and by_cell({at: names[action] for at, action in chart.actions.items()}),
    }
