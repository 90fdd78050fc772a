"""Draws an arena: open ground, a few pillars, and two entrances in each side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final, final

from mypy_extensions import i64

from ninja_env.engine import Keyword, Level
from ninja_env.games.arena.horde import Entrance

_CLEAR_RIM: Final = 2


def most_obstacles(size: int) -> int:
    """Return how many pillars always fit. Each pillar, and the start, rules out nine cells."""
    return (size - 2 * _CLEAR_RIM) ** 2 // 9 - 1


@final
class ObstacleCount(Keyword):
    """The number of pillars. It is at least 1, or all splits would have the same level."""

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        return Keyword(1, 1, most_obstacles(earlier["size"])).check(name, value, earlier)


def draw_arena(level: Level, obstacles: i64) -> None:
    """Draw an arena whose pillars never touch or block a path. The pillars decide the split."""
    _scatter_pillars(level, obstacles)
    while not level.in_split():
        _scatter_pillars(level, obstacles)

    dungeon, last = level.dungeon, level.width - 1
    for along in (last >> 2, last - (last >> 2)):
        for side in (0, last):
            dungeon.place(Entrance(), dungeon.grid.cell(along, side))
            dungeon.place(Entrance(), dungeon.grid.cell(side, along))
    level.put_player(dungeon.grid.cell(last >> 1, last >> 1))


def _scatter_pillars(level: Level, obstacles: i64) -> None:
    size = level.width
    middle = (size - 1) >> 1
    level.room(1, 1, size - 2, size - 2)
    level.wall(middle, middle, middle, middle)  # This keeps pillars away from the start.
    placed: i64 = 0
    while placed < obstacles:
        x = _CLEAR_RIM + level.dice.below(size - 2 * _CLEAR_RIM)
        y = _CLEAR_RIM + level.dice.below(size - 2 * _CLEAR_RIM)
        if not _touches_wall(level, x, y):
            level.wall(x, y, x, y)
            placed += 1
    level.room(middle, middle, middle, middle)


def _touches_wall(level: Level, x: i64, y: i64) -> bool:
    dungeon = level.dungeon
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            if dungeon.is_solid(dungeon.grid.cell(column, row)):
                return True
    return False
