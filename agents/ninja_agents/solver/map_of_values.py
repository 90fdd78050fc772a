"""The values and the policy, laid over the map."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import gymnasium as gym
import numpy as np

from ninja_agents.solver.solution import game_of, solution_of, steps_left_in
from ninja_agents.tabular import actions_in, by_state
from ninja_env.engine import DIRECTION_NAMES, FloorTile, Point, WallTile
from ninja_env.envs import ninja_env_of
from ninja_env.envs.states import MAX_STATES, check_size, explore, placements

ARROWS = "↑↓←→·"

_MARGINS = 4
_SMALL, _LARGE = 0.1, 100
_CELL_INCHES, _DOTS_PER_INCH = 0.62, 140
_WALL_COLOUR, _TAKEN_COLOUR = "#2c304a", "#d8dee4"
_DARKEST_FOR_BLACK_TEXT = 0.55


@dataclass(frozen=True)
class ValueMap:
    """A value and an action for each cell. A cell has many states, and this shows one of them.

    Attributes:
        rows: The map's text.
        values: The value of each free cell.
        actions: The action on each of those cells, except where the game would end.
        symbols: A character for each action: an arrow, or else the first letter of its name.
        is_optimum: Whether the values are the best chances of winning, which show in percent.
        floor: The sign of plain floor, which is left blank.
    """

    rows: tuple[str, ...]
    values: dict[Point, float]
    actions: dict[Point, int]
    symbols: str = ARROWS
    is_optimum: bool = True
    floor: str = FloorTile.sign

    def to_text(self) -> str:
        """Return the map as text, with each cell's sign, value and action."""
        labels = self.labels()
        width = max(3, *map(len, labels.values()), 0)
        return "\n".join(
            "".join(self._cell_text(Point(x, y), labels, width) for x in range(len(row))).rstrip()
            for y, row in enumerate(self.rows)
        )

    def to_png(self) -> bytes:
        """Return the map as a PNG image."""
        from matplotlib import colormaps, colors, patches, ticker

        from ninja_agents.plots import drawing, png_of

        values, labels = self.values, self.labels()
        width, height = len(self.rows[0]), len(self.rows)
        grid = [[values.get(Point(x, y), np.nan) for x in range(width)] for y in range(height)]
        low, high = min([0, *values.values()]), max([0, *values.values()])
        scale = colors.Normalize(low, 1 if self.is_optimum or low == high else high)
        size = max(4.6, _CELL_INCHES * width + 1.4), max(2.2, _CELL_INCHES * height + 0.4)
        with drawing(*size) as axes:
            image = axes.imshow(grid, colormaps["viridis"].with_extremes(bad=_WALL_COLOUR), scale)
            for y, x in np.ndindex(height, width):
                if (sign := self.rows[y][x]) == WallTile.sign:
                    continue
                has_value = (point := Point(x, y)) in values
                is_dark = has_value and scale(values[point]) <= _DARKEST_FOR_BLACK_TEXT
                style: Any = {"color": "white" if is_dark else "black", "ha": "center"}
                top = f"{sign.replace(self.floor, '')} {self.arrow(point)}".strip()
                axes.text(x, y - 0.14 * has_value, top, size=14, va="center", **style)
                if has_value:
                    axes.text(x, y + 0.28, labels[point], size=9, va="center", **style)
                else:
                    corner = x - 0.5, y - 0.5
                    axes.add_patch(patches.Rectangle(corner, 1, 1, color=_TAKEN_COLOUR, lw=0))
            axes.set_axis_off()
            if self.is_optimum:
                axes.set_title("The best chance of winning, and the best move", size=10)
            if values:
                numbers = ticker.PercentFormatter(1) if self.is_optimum else None
                axes.figure.colorbar(image, format=numbers, shrink=0.8)
            return png_of(axes, _DOTS_PER_INCH)

    _repr_png_ = to_png

    def labels(self) -> dict[Point, str]:
        largest = max(map(abs, self.values.values()), default=0)
        style = "z.2f" if _SMALL <= largest < _LARGE else "z.3g"
        written = percent if self.is_optimum else f"{{:{style}}}".format
        return {point: written(value) for point, value in self.values.items()}

    def arrow(self, point: Point) -> str:
        return self.symbols[self.actions[point]] if point in self.actions else " "

    def _cell_text(self, point: Point, labels: dict[Point, str], width: int) -> str:
        sign = self.rows[point.y][point.x]
        if sign == WallTile.sign:
            return sign * (width + _MARGINS)
        if point not in labels and point not in self.actions:
            return sign.center(width + _MARGINS)
        label = labels.get(point, "").rjust(width)
        return f" {sign.replace(self.floor, ' ')}{label}{self.arrow(point)} "


def percent(probability: float) -> str:
    """Round to a whole percentage, giving 0 or 100 only if the outcome is certain."""
    rounded = round(100 * probability)
    return str(rounded if round(probability, 9) in (0, 1) else min(max(rounded, 1), 99))


def value_map(
    env: gym.Env[Any, Any], values: Any = None, policy: Any = None, *, max_states: int = MAX_STATES
) -> ValueMap:
    """Lay values and a policy over an env's map.

    Given neither, it solves the level as if the player had just stepped on each cell, which needs
    more states than `solve`. Otherwise the env must have numbered states, and each cell shows the
    state that has its number.

    Args:
        values: V, or a Q-table. That also gives the policy, unless one is passed.
        policy: An action for each state, or a row in which the highest number marks it.
    """
    inner, arrows = ninja_env_of(env), dict(zip(DIRECTION_NAMES, ARROWS, strict=True))
    symbols = "".join(arrows.get(name, name[:1]) for name in inner.layout.actions)
    floor = inner.game.rules.kinds.sign_of([FloorTile])
    if values is None and policy is None:
        rows = game_of(env).dungeon.to_text().splitlines()
        return ValueMap(tuple(rows), *_optimum(env, max_states), symbols, True, floor)
    numbers, actions = {}, {}
    if values is not None:
        array = by_state(values, inner, "values")
        policy = array if policy is None and array.ndim == 2 else policy
        highest = array.reshape(len(array), -1).max(axis=1).tolist()
        numbers = {state: x for state, x in enumerate(highest) if np.isfinite(x)}
    if policy is not None:
        actions = actions_in(by_state(policy, inner, "policy"), inner, "policy")
    cells = filterfalse(inner.states.table.is_terminal, range(inner.nrow * inner.ncol))
    points = {x: Point(x % inner.ncol, x // inner.ncol) for x in cells}
    shown = {point: numbers[x] for x, point in points.items() if x in numbers}
    chosen = {point: actions[x] for x, point in points.items() if x in actions}
    return ValueMap(tuple(inner.states.rows), shown, chosen, symbols, False, floor)


def _optimum(env: Any, max_states: int) -> tuple[dict[Point, float], dict[Point, int]]:
    check_size(game := game_of(env), max_states)
    moved = placements(game)
    going_on = {point: each for point, each in moved.items() if not each.over}
    solution = solution_of(explore([game, *going_on.values()], max_states), steps_left_in(env))
    values, actions = {point: float(each.won) for point, each in moved.items()}, {}
    for point, each in going_on.items():
        state = solution.table.find_state(each)
        values[point], actions[point] = float(solution.values[state]), int(solution.policy[state])
    return values, actions
