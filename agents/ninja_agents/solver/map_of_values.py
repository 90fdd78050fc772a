"""The values and the policy, laid over the map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from ninja_agents.solver.exploring import MAX_STATES, check_size, explore, game_of
from ninja_agents.solver.solution import solution_of, steps_left_in
from ninja_env.engine import DIRECTION_NAMES, FloorTile, Game, Point, WallTile, clone

ARROWS = "↑↓←→·"

_CELL_WIDTH = 7


@dataclass(frozen=True)
class ValueMap:
    """V* and the best action for each cell, as if the player had just stepped onto it.

    Everything else stays as it is now, so this is only one slice of the states.

    Attributes:
        rows: The map's text.
        values: The best probability of winning from each free cell.
        actions: The best action on each of those cells, except where the game would end.
        symbols: A character for each action: an arrow, or else the first letter of its name.
    """

    rows: tuple[str, ...]
    values: dict[Point, float]
    actions: dict[Point, int]
    symbols: str = ARROWS

    def to_text(self) -> str:
        """Return the map as text, with each cell's sign, value in percent and best action."""
        return "\n".join(
            "".join(self._cell_text(Point(x, y)) for x in range(len(row))).rstrip()
            for y, row in enumerate(self.rows)
        )

    def to_png(self) -> bytes:
        """Return the map as a PNG image."""
        from ninja_agents.solver.plot import value_map_png

        labels = {point: percent(value) for point, value in self.values.items()}
        arrows = {point: self.symbols[action] for point, action in self.actions.items()}
        return value_map_png(self.rows, self.values, labels, arrows)

    _repr_png_ = to_png

    def _cell_text(self, point: Point) -> str:
        sign = self.rows[point.y][point.x]
        if sign == WallTile.sign:
            return sign * _CELL_WIDTH
        if point not in self.values:
            return sign.center(_CELL_WIDTH)
        arrow = self.symbols[self.actions[point]] if point in self.actions else " "
        return f" {sign.replace(FloorTile.sign, ' ')}{percent(self.values[point]):>3}{arrow} "


def percent(probability: float) -> str:
    """Round to a whole percentage, giving 0 or 100 only if the outcome is certain."""
    rounded = round(100 * probability)
    return str(rounded if round(probability, 9) in (0, 1) else min(max(rounded, 1), 99))


def value_map(env: gym.Env[Any, Any], *, max_states: int = MAX_STATES) -> ValueMap:
    """Solve an env's level from each of its cells, which needs more states than `solve`."""
    game = game_of(env)
    check_size(game, max_states)
    dungeon = game.dungeon
    points = [Point(x, y) for y in range(dungeon.height) for x in range(dungeon.width)]
    moved = {
        point: _with_player_at(game, point)
        for point in points
        if point == dungeon.player.position or dungeon.is_free(dungeon.grid.cell_at(point))
    }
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
    arrows = dict(zip(DIRECTION_NAMES, ARROWS, strict=True))
    symbols = "".join(arrows.get(name, name[:1]) for name in game.action_names())
    return ValueMap(tuple(dungeon.to_text().splitlines()), values, actions, symbols)


def _with_player_at(game: Game, point: Point) -> Game:
    twin = clone(game)
    dungeon = twin.dungeon
    if point != dungeon.player.position:
        dungeon.move(dungeon.player, dungeon.grid.cell_at(point))
        dungeon.get_tile(point).update()  # This sets off a trap, or wins at the exit.
    return twin
