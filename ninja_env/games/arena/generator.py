"""Builds an arena: open ground, a few pillars, and two entrances in each side."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine import Dice, Dungeon, Grid, Kinds, LevelGenerator, LevelPool, Player
from ninja_env.games.arena.horde import Entrance

_CLEAR_RIM: Final = 2


def most_obstacles(size: int) -> int:
    """So many pillars always fit: each of them, and the start, keeps at most nine cells."""
    return (size - 2 * _CLEAR_RIM) ** 2 // 9 - 1


@mypyc_attr(allow_interpreted_subclasses=True)
class ArenaGenerator(LevelGenerator):
    """No two pillars touch, so none closes a way. A hash of them decides a level's split."""

    def __init__(self, kinds: Kinds, hero: type[Player], size: int, obstacles: int) -> None:
        super().__init__(kinds, size, size)
        self._hero = hero
        self._obstacles = obstacles

    def build(self, dungeon: Dungeon, dice: Dice, pool: LevelPool) -> None:
        grid = dungeon.grid
        self._scatter(grid, dice)
        while not pool.admits(grid.fingerprint(self.kinds.solid)):
            self._scatter(grid, dice)
        last = grid.width - 1
        for along in (last >> 2, last - (last >> 2)):
            for side in (0, last):
                dungeon.place(Entrance(), grid.cell(along, side))
                dungeon.place(Entrance(), grid.cell(side, along))
        dungeon.place_player(self._hero, grid.cell(last >> 1, last >> 1))

    def _scatter(self, grid: Grid, dice: Dice) -> None:
        kinds = self.kinds
        size = grid.width
        middle = (size - 1) >> 1
        grid.fill(1, 1, size - 2, size - 2, kinds.floor)
        grid.fill(middle, middle, middle, middle, kinds.wall)  # It keeps the start clear.
        placed: i64 = 0
        while placed < self._obstacles:
            x = _CLEAR_RIM + dice.below(size - 2 * _CLEAR_RIM)
            y = _CLEAR_RIM + dice.below(size - 2 * _CLEAR_RIM)
            if not grid.any_in(x - 1, y - 1, x + 1, y + 1, kinds.solid):
                grid.fill(x, y, x, y, kinds.wall)
                placed += 1
        grid.fill(middle, middle, middle, middle, kinds.floor)
