"""Digs corridors, loops and rooms out of solid wall."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u32

from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.dice import Dice

_JUNCTIONS_PER_LOOP: Final = 3
_JUNCTIONS_PER_ROOM: Final = 20


MIN_MAZE_SIDE: Final = 5


@final
class Carver:
    """Carves a maze in which every floor cell is reachable.

    Corridors join the junctions of a lattice, which lie on every second row and column.
    """

    def __init__(self, grid: Grid, floor: i64, dice: Dice) -> None:
        self._grid = grid
        self._floor = floor
        self._dice = dice
        self._columns = (grid.width - 1) >> 1
        self._rows = (grid.height - 1) >> 1

    def carve(self) -> None:
        grid = self._grid
        junctions = self._columns * self._rows
        grid.fill(0, 0, grid.width - 1, grid.height - 1, grid.outside)
        self._corridors()
        for _loop in range(junctions // _JUNCTIONS_PER_LOOP):
            self._loop()
        for _room in range((junctions + _JUNCTIONS_PER_ROOM // 2) // _JUNCTIONS_PER_ROOM):
            self._room()

    def _corridors(self) -> None:
        """Join all junctions by a random walk that backs up at dead ends."""
        columns, rows = self._columns, self._rows
        # A lattice with a rim of junctions already joined, so that the walk needs no bounds check.
        stride = columns + 2
        joined = vec[i32]([1] * (stride * (rows + 2)))
        for row in range(1, rows + 1):
            for junction in range(row * stride + 1, row * stride + columns + 1):
                joined[junction] = 0
        path = vec[i64]([0] * (columns * rows))
        options = vec[i64]([0] * 4)
        path[0] = (self._dice.below(rows) + 1) * stride + self._dice.below(columns) + 1
        joined[path[0]] = 1
        depth: i64 = 0
        while depth >= 0:
            here = path[depth]
            count = _offer(here - stride, joined, options, 0)
            count = _offer(here + stride, joined, options, count)
            count = _offer(here - 1, joined, options, count)
            count = _offer(here + 1, joined, options, count)
            if count == 0:
                depth -= 1
                continue
            there = options[self._dice.below(count)]
            joined[there] = 1
            depth += 1
            path[depth] = there
            # Unsigned division is the quickest.
            first = min(here, there)
            row = i64(u32(first) // u32(stride))
            left, top = first - row * stride - 1, row - 1
            is_across = i64(abs(there - here) == 1)
            self._dig(left, top, left + is_across, top + 1 - is_across)

    def _loop(self) -> None:
        """Join two neighbouring junctions. If a wall stood between them, that makes a loop."""
        side = max(self._columns, self._rows)
        along, across = self._dice.below(side - 1), self._dice.below(side)
        if self._dice.below(2):
            self._dig(along, across, along + 1, across)
        else:
            self._dig(across, along, across, along + 1)

    def _room(self) -> None:
        """Open a room of 3 by 3 or 3 by 5 cells."""
        shape = self._dice.below(3)
        width: i64 = 2 if shape == 1 else 1
        height: i64 = 2 if shape == 2 else 1
        left = self._dice.below(max(1, self._columns - width))
        top = self._dice.below(max(1, self._rows - height))
        self._dig(left, top, left + width, top + height)

    def _dig(self, left: i64, top: i64, right: i64, bottom: i64) -> None:
        """Clear the rectangle between two junctions."""
        columns, rows, grid = self._columns, self._rows, self._grid
        if right < columns and bottom < rows:  # An oblong maze has no room for some.
            first_x, last_x = _line(left, columns, grid.width), _line(right, columns, grid.width)
            first_y, last_y = _line(top, rows, grid.height), _line(bottom, rows, grid.height)
            grid.fill(first_x, first_y, last_x, last_y, self._floor)


def _line(junction: i64, junctions: i64, length: i64) -> i64:
    # An even length has one cell to spare, which lengthens the last link.
    return length - 2 if junction == junctions - 1 else 2 * junction + 1


def _offer(junction: i64, joined: vec[i32], options: vec[i64], count: i64) -> i64:
    """Add a junction to the walk's options unless it is joined already."""
    options[count] = junction
    return count + 1 - i64(joined[junction])
