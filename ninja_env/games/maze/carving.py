"""Digs corridors, loops and rooms out of solid wall."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from ninja_env.engine import Dice, Grid, greater, lesser

_JUNCTIONS_PER_LOOP: Final = 3
_JUNCTIONS_PER_ROOM: Final = 20


def junctions_across(size: int) -> int:
    """Corridors join the junctions of a square lattice with this many on a side."""
    return (size - 1) // 2


def fewest_floor_cells(size: int) -> int:
    """The floor that every maze of this size has: its junctions, and the links of a tree."""
    side = junctions_across(size)
    return 2 * side * side - 1


@final
class Carver:
    """Carves one square maze in which every floor cell is reachable."""

    def __init__(self, grid: Grid, floor: i64, dice: Dice) -> None:
        self._grid = grid
        self._floor = floor
        self._dice = dice
        self._side: i64 = junctions_across(grid.width)

    def carve(self) -> None:
        grid = self._grid
        junctions = self._side * self._side
        grid.fill(0, 0, grid.width - 1, grid.height - 1, grid.outside)
        self._corridors()
        for _loop in range(junctions // _JUNCTIONS_PER_LOOP):
            self._loop()
        for _room in range((junctions + _JUNCTIONS_PER_ROOM // 2) // _JUNCTIONS_PER_ROOM):
            self._room()

    def _corridors(self) -> None:
        """Join all junctions by a random walk that backs up at dead ends."""
        side = self._side
        # A lattice with a rim of junctions already joined, so that the walk needs no bounds check.
        stride = side + 2
        joined = vec[i32]([1] * (stride * stride))
        for row in range(1, side + 1):
            for junction in range(row * stride + 1, row * stride + side + 1):
                joined[junction] = 0
        path = vec[i64]([0] * (side * side))
        options = vec[i64]([0] * 4)
        path[0] = (self._dice.below(side) + 1) * stride + self._dice.below(side) + 1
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
            first, last = lesser(here, there), greater(here, there)
            self._dig(
                first % stride - 1, first // stride - 1, last % stride - 1, last // stride - 1
            )

    def _loop(self) -> None:
        """Join two neighbouring junctions. If a wall stood between them, that makes a loop."""
        along, across = self._dice.below(self._side - 1), self._dice.below(self._side)
        if self._dice.below(2):
            self._dig(along, across, along + 1, across)
        else:
            self._dig(across, along, across, along + 1)

    def _room(self) -> None:
        """Open a room of 3 by 3 or 3 by 5 cells."""
        shape = self._dice.below(3)
        width: i64 = 2 if shape == 1 else 1
        height: i64 = 2 if shape == 2 else 1
        left, top = self._dice.below(self._side - width), self._dice.below(self._side - height)
        self._dig(left, top, left + width, top + height)

    def _dig(self, left: i64, top: i64, right: i64, bottom: i64) -> None:
        """Clear the rectangle between two junctions."""
        self._grid.fill(
            self._line(left), self._line(top), self._line(right), self._line(bottom), self._floor
        )

    def _line(self, junction: i64) -> i64:
        # An even size has one cell to spare, which lengthens the last link.
        return self._grid.width - 2 if junction == self._side - 1 else 2 * junction + 1


def _offer(junction: i64, joined: vec[i32], options: vec[i64], count: i64) -> i64:
    """Add a junction to the walk's options unless it is joined already."""
    options[count] = junction
    return count + 1 - i64(joined[junction])
