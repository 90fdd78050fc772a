"""The values and the policy, laid over the map."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import filterfalse
from math import isfinite, nan
from typing import Any

import gymnasium as gym

from ninja_agents.solver.solution import game_of, solution_of, steps_left_in
from ninja_agents.tabular import actions_by_state, by_state
from ninja_env.engine import DIRECTION_NAMES, FloorTile, Point, WallTile
from ninja_env.envs import ninja_env_of
from ninja_env.envs.states import MAX_STATES, check_size, explore, placements

ARROWS = "↑↓←→·"

_MARGINS = 4
_SMALL, _LARGE = 0.1, 100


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
        from ninja_agents.solver.plot import value_map_png

        return value_map_png(self)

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
        return _optimum(env, max_states, symbols, floor)
    numbers, actions = {}, {}
    if values is not None:
        array = by_state(values, inner, "values")
        policy = array if policy is None and array.ndim == 2 else policy
        numbers = dict(enumerate(array.reshape(len(array), -1).max(axis=1).tolist()))
    if policy is not None:
        actions = actions_by_state(policy, inner, "policy")
    cells = filterfalse(inner.states.table.is_terminal, range(inner.nrow * inner.ncol))
    points = {x: Point(x % inner.ncol, x // inner.ncol) for x in cells}
    return ValueMap(
        tuple(inner.states.rows),
        {point: numbers[x] for x, point in points.items() if isfinite(numbers.get(x, nan))},
        {point: actions[x] for x, point in points.items() if x in actions},
        symbols,
        is_optimum=False,
        floor=floor,
    )


def _optimum(env: gym.Env[Any, Any], max_states: int, symbols: str, floor: str) -> ValueMap:
    game = game_of(env)
    check_size(game, max_states)
    moved = placements(game)
    starts = [game, *(each for each in moved.values() if not each.over)]
    solution = solution_of(explore(starts, max_states), steps_left_in(env))
    values, actions = {}, {}
    for point, each in moved.items():
        state = None if each.over else solution.table.find_state(each)
        if state is None:
            values[point] = float(each.won)
        else:
            values[point] = float(solution.values[state])
            actions[point] = int(solution.policy[state])
    return ValueMap(
        tuple(game.dungeon.to_text().splitlines()), values, actions, symbols, floor=floor
    )
