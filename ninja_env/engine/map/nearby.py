"""A path search over the cells around one origin, on bit boards.

This search runs on most turns, and cell by cell it would be a fifth of a step's cost. Here a whole
ring of cells is found by a few shifts. The square around the origin is held in four words: each
has four rows, and each row a lane of 15 bits, whose spare bits keep rows from leaking sideways.
"""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.copying import Copyable

RANGE: Final = 6
"""How many steps the search reaches."""

_SIDE: Final = 2 * RANGE + 1
_LANE: Final = 15
_ROW: Final = (1 << _SIDE) - 1
_UPPER_ROWS: Final = (1 << 3 * _LANE) - 1
_WORDS: Final = 4
_NO_ORIGIN: Final = -1


@final
class NearbySearch(Copyable):
    """Which cells are within 0 to `RANGE` steps of an origin, going round ``solid``."""

    def __init__(self, grid: Grid, solid: i64) -> None:
        self._grid = grid
        self._solid = solid
        self._origin: Cell = _NO_ORIGIN
        self._open = vec[i64]([0] * ((len(grid.masks) + 2 * _margin(grid) >> 5) + 2))
        self._within = vec[i64]([0] * (_WORDS * (RANGE + 1)))

    def forget(self) -> None:
        """Make the next `search` read the terrain again, because it has changed."""
        self._origin = _NO_ORIGIN

    def is_within(self, steps: i64, east: i64, south: i64) -> bool:
        """Whether the cell at this offset from the origin, at most `RANGE`, is that near."""
        row = south + RANGE
        word = self._within[steps * _WORDS + (row >> 2)]
        return word >> (row & 3) * _LANE + east + RANGE & 1 != 0

    def search(self, origin: Cell) -> None:
        """Measure from ``origin``. Costs nothing if that was the last origin."""
        if origin == self._origin:
            return
        if self._origin == _NO_ORIGIN:
            self._read_terrain()
        self._origin = origin
        stride = self._grid.stride
        open_a = _four_rows(self._open, origin, stride)
        open_b = _four_rows(self._open, origin + 4 * stride, stride)
        open_c = _four_rows(self._open, origin + 8 * stride, stride)
        open_d = _row(self._open, origin + 12 * stride)
        a: i64 = 0
        b: i64 = 1 << (RANGE & 3) * _LANE + RANGE
        c: i64 = 0
        d: i64 = 0
        within = self._within
        within[1] = b
        for at in range(i64(_WORDS), i64(_WORDS * (RANGE + 1)), _WORDS):
            a, b, c, d = (
                _spread(0, a, b) & open_a,
                _spread(a, b, c) & open_b | b,
                _spread(b, c, d) & open_c,
                _spread(c, d, 0) & open_d,
            )
            within[at] = a
            within[at + 1] = b
            within[at + 2] = c
            within[at + 3] = d

    def _read_terrain(self) -> None:
        """Set a bit for each open cell, shifted so that a cell's number finds its square's corner.

        A word holds 32 bits of its own and repeats the next word's first, so no row straddles two.
        """
        masks = self._grid.masks
        solid = self._solid
        words = self._open
        first = (len(words) << 5) - _margin(self._grid)
        word: i64 = 0
        for index in range(len(words) - 1, -1, -1):
            first -= 32
            word = (word & _ROW) << 32
            for cell in range(max(first, 0), min(first + 32, len(masks))):
                word |= i64(masks[cell] & solid == 0) << cell - first
            words[index] = word


def _margin(grid: Grid) -> i64:
    return RANGE * grid.stride + RANGE


def _row(words: vec[i64], bit: i64) -> i64:
    return words[bit >> 5] >> (bit & 31) & _ROW


def _four_rows(words: vec[i64], bit: i64, stride: i64) -> i64:
    rows: i64 = 0
    for lane in range(i64(4)):
        rows |= (words[bit >> 5] >> (bit & 31) & _ROW) << lane * _LANE
        bit += stride
    return rows


def _spread(above: i64, word: i64, below: i64) -> i64:
    """A word's cells and their neighbours, with what spills in from the words around it."""
    sideways = word | word << 1 | word >> 1
    down = (word & _UPPER_ROWS) << _LANE | above >> 3 * _LANE
    up = word >> _LANE | (below & _ROW) << 3 * _LANE
    return sideways | down | up
