"""Line of sight."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64, u32

from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.copying import Copyable

_NO_ORIGIN: Final = -1


@final
class FieldOfView(Copyable):
    """The cells in sight of an origin, by symmetric shadowcasting.

    One open cell sees another exactly when that one sees it. Slopes are fractions of whole
    numbers, so no processor rounds them differently.

    Attributes:
        cells: The first ``count`` are the cells in sight. Those on a diagonal come twice.
    """

    def __init__(self, grid: Grid, opaque: i64, radius: i64) -> None:
        self._grid = grid
        self._opaque = opaque
        self._radius = radius
        self._outward: i64 = 0
        self._sideways: i64 = 0
        self.origin: Cell = _NO_ORIGIN
        self.cells = vec[i32]()
        self.count: i64 = 0

    def cast(self, origin: Cell) -> None:
        """Look around from a cell, a quarter at a time."""
        self.origin = origin
        self.count = 0
        self._reveal(origin)
        stride = self._grid.stride
        self._scan_quarter(-stride, 1)
        self._scan_quarter(stride, 1)
        self._scan_quarter(-1, stride)
        self._scan_quarter(1, stride)

    def _scan_quarter(self, outward: i64, sideways: i64) -> None:
        self._outward = outward
        self._sideways = sideways
        self._scan(1, -1, 1, 1, 1)

    def _scan(self, depth: i64, low: i64, low_run: i64, high: i64, high_run: i64) -> None:
        """Reveal the row at this depth between two slopes, and the rows behind its gaps."""
        if depth > self._radius:
            return
        # Adding the depth keeps the dividends positive, and unsigned division is the quickest.
        first = i64(u32(2 * depth * (low + low_run) + low_run) // u32(2 * low_run)) - depth
        last = depth - i64(u32(2 * depth * (high_run - high) + high_run) // u32(2 * high_run))
        reach = self._radius * (self._radius + 1) - depth * depth
        centre = self.origin + depth * self._outward
        in_gap = False
        for column in range(first, last + 1):
            cell = centre + column * self._sideways
            if self._grid.has(cell, self._opaque):
                if in_gap:
                    self._scan(depth + 1, low, low_run, 2 * column - 1, 2 * depth)
                in_gap = False
            else:
                if not in_gap and column != first:
                    low = 2 * column - 1
                    low_run = 2 * depth
                in_gap = True
                # An open cell counts only if its middle is in the light, which gives the symmetry.
                if column * low_run < depth * low or column * high_run > depth * high:
                    continue
            if column * column <= reach:
                self._reveal(cell)
        if in_gap:
            self._scan(depth + 1, low, low_run, high, high_run)

    def _reveal(self, cell: Cell) -> None:
        if self.count == len(self.cells):
            self.cells = append(self.cells, i32(cell))
        else:
            self.cells[self.count] = i32(cell)
        self.count += 1
