"""Line of sight."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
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
        side = 2 * radius + 1
        square = min(side, grid.width + 2) * min(side, grid.height + 2)
        self.cells = vec[i32]([0] * (square + 4 * radius))
        self.count: i64 = 0

    def cast(self, origin: Cell) -> None:
        """Look around from a cell, a quarter at a time."""
        self.origin = origin
        self.cells[0] = i32(origin)
        self.count = 1
        stride = self._grid.stride
        self._scan_quarter(-stride, 1)
        self._scan_quarter(stride, 1)
        self._scan_quarter(-1, stride)
        self._scan_quarter(1, stride)

    def _scan_quarter(self, outward: i64, sideways: i64) -> None:
        self._outward = outward
        self._sideways = sideways
        self.count = self._scan(self.count, 1, -1, 1, 1, 1)

    def _scan(
        self, count: i64, depth: i64, low: i64, low_run: i64, high: i64, high_run: i64
    ) -> i64:
        """List what is lit between two slopes from this depth on, and return the new count.

        The beam goes on through each row's last gap. Most rows have no other, which needs a call.
        """
        masks, cells = self._grid.masks, self.cells
        opaque, radius, sideways = self._opaque, self._radius, self._sideways
        has_gap = True
        while has_gap and depth <= radius:
            # Adding the depth keeps the dividends positive, and unsigned division is the quickest.
            first = i64(u32(2 * depth * (low + low_run) + low_run) // u32(2 * low_run)) - depth
            last = depth - i64(u32(2 * depth * (high_run - high) + high_run) // u32(2 * high_run))
            # An open cell counts only if its middle is in the light, which gives the symmetry.
            first_lit = first + i64(first * low_run < depth * low)
            last_lit = last - i64(last * high_run > depth * high)
            reach = radius * (radius + 1) - depth * depth
            centre = self.origin + depth * self._outward
            edge, edge_run = high, high_run
            has_gap = in_gap = False
            for column in range(first, last + 1):
                cell = centre + column * sideways
                if masks[cell] & opaque:
                    if in_gap:
                        high, high_run, in_gap = 2 * column - 1, 2 * depth, False
                else:
                    if not in_gap:
                        if has_gap:
                            count = self._scan(count, depth + 1, low, low_run, high, high_run)
                        if column != first:
                            low, low_run = 2 * column - 1, 2 * depth
                        high, high_run = edge, edge_run
                        has_gap = in_gap = True
                    if column < first_lit or column > last_lit:
                        continue
                if column * column <= reach:
                    cells[count] = i32(cell)
                    count += 1
            depth += 1
        return count
