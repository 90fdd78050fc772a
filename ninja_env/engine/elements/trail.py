"""Where the player has been."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from ninja_env.engine.elements.kinds import TRAIL_MARKS, Kinds
from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.copying import Copyable

_LONG: Final = 16


@final
class Trail(Copyable):
    """Marks the cells that the player stood on: ever, in its last 16 turns, and in its last 2.

    It also marks those that the player came back to, which tells a spent dead end from the way on.
    """

    def __init__(self, grid: Grid, kinds: Kinds, start: Cell) -> None:
        self._grid = grid
        self._ever = kinds.mark(TRAIL_MARKS[0])
        self._long = kinds.mark(TRAIL_MARKS[1])
        self._short = kinds.mark(TRAIL_MARKS[2])
        self._twice = kinds.mark(TRAIL_MARKS[3])
        self._ring = vec[i32]([i32(start)] * _LONG)
        self._turn: i64 = 0
        self._last = start
        self._before_last = start
        grid.add(start, self._ever | self._long | self._short)

    def visit(self, cell: Cell) -> bool:
        """Record a turn that ended on this cell, and say whether the cell is new."""
        grid = self._grid
        is_new = not grid.has(cell, self._ever)
        if not is_new and cell != self._last:
            grid.add(cell, self._twice)
        self._turn = turn = (self._turn + 1) & _LONG - 1
        ring = self._ring
        oldest = ring[turn]
        ring[turn] = i32(cell)
        repeats: i32 = 0
        for other in ring:  # Counting is quicker than a search that may stop early.
            repeats += i32(other == oldest)
        grid.clear(i64(oldest), 0 if repeats else self._long)
        if self._before_last != self._last:
            grid.clear(self._before_last, self._short)
        self._before_last = self._last
        self._last = cell
        grid.add(cell, self._ever | self._long | self._short)
        return is_new
