"""Where the player has been."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from ninja_env.engine.copying import Copyable
from ninja_env.engine.geometry import Cell
from ninja_env.engine.grid import Grid
from ninja_env.engine.kinds import Kinds

TRAIL_MARKS: Final = ("visited", "visited_last_16", "visited_last_2")
_LONG: Final = 16
_SHORT: Final = 2


@final
class Trail(Copyable):
    """Marks the cells that the player stood on: ever, in its last 16 turns, and in its last 2."""

    def __init__(self, grid: Grid, kinds: Kinds, start: Cell) -> None:
        self._grid = grid
        self._ever = kinds.mark(TRAIL_MARKS[0])
        self._long = kinds.mark(TRAIL_MARKS[1])
        self._short = kinds.mark(TRAIL_MARKS[2])
        self._ring = vec[i32]([i32(start)] * _LONG)
        self._turn: i64 = 0
        grid.add(start, self._ever | self._long | self._short)

    def visit(self, cell: Cell) -> bool:
        """Record a turn that ended on this cell, and say whether the cell is new."""
        is_new = not self._grid.has(cell, self._ever)
        stale_long = self._ago(_LONG - 1)
        stale_short = self._ago(_SHORT - 1)
        self._turn = (self._turn + 1) % _LONG
        self._ring[self._turn] = i32(cell)
        if i32(stale_long) not in self._ring:
            self._grid.clear(stale_long, self._long)
        if stale_short != self._ago(1):
            self._grid.clear(stale_short, self._short)
        self._grid.add(cell, self._ever | self._long | self._short)
        return is_new

    def _ago(self, turns: i64) -> Cell:
        return i64(self._ring[(self._turn + _LONG - turns) % _LONG])
