"""The map as one bit mask per cell. All index arithmetic lives here and in the searches."""

from __future__ import annotations

from numbers import Real
from typing import Any, final

from librt.vecs import append, vec
from mypy_extensions import i64, u8, u32

from ninja_env.engine.map.geometry import Cell, Direction, Point, coordinates, offset, point_at
from ninja_env.engine.runtime import OffMapError
from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.dice import mix
from ninja_env.engine.runtime.kernels import copy_window, plain_cell
from ninja_env.engine.runtime.validation import whole


@final
class Grid(Copyable):
    """A dungeon's map: a rectangle of cells, each a mask of what is there."""

    def __init__(self, width: i64, height: i64, outside: i64) -> None:
        self.width = width
        self.height = height
        self.outside = outside
        # A hidden margin gives every cell four neighbours, so no step needs a bounds check.
        self.stride = width + 1
        self.masks = vec[i64]([outside] * (self.stride * (height + 2)))

    @property
    def size(self) -> i64:
        """How long a list must be to have an entry for every cell."""
        return len(self.masks)

    def cell(self, x: i64, y: i64) -> Cell:
        """The cell in column ``x`` of row ``y``."""
        return (y + 1) * self.stride + x

    def cell_at(self, point: Any) -> Cell:
        """The cell at a point. One that is off the map is refused."""
        cell = self.locate(point)
        if not self.contains(cell):
            raise OffMapError(
                f"{point} is outside the {self.width}x{self.height} map: use a point (x, y), with "
                f"x from 0 to {self.width - 1} and y from 0 to {self.height - 1}."
            )
        return cell

    def locate(self, where: Any) -> Cell:
        """The cell for a point or a cell. All that is far off the map is one cell of the margin."""
        if type(where) is int:
            return where if 0 <= where < len(self.masks) else 0
        if cell := plain_cell(where, self.stride, self.height):
            return cell
        if not isinstance(where, tuple) and isinstance(where, Real):
            return self.locate(whole(where))
        x, y = coordinates(where)
        if 0 <= x < int(self.width) and 0 <= y < int(self.height):
            return (i64(y) + 1) * self.stride + i64(x)
        return 0

    def cells(self, left: i64, top: i64, right: i64, bottom: i64) -> vec[i64]:
        """The cells of a rectangle on the map, edges included, row by row."""
        cells = vec[i64](capacity=(right - left + 1) * (bottom - top + 1))
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                cells = append(cells, self.cell(x, y))
        return cells

    def contains(self, cell: Cell) -> bool:
        """Whether a cell is on the map, and not in its margin or beyond."""
        stride = self.stride
        return stride <= cell < stride * (self.height + 1) and cell % stride < self.width

    def row(self, cell: Cell) -> i64:
        """The row of a cell."""
        return i64(u32(cell) // u32(self.stride)) - 1  # unsigned division is the quickest

    def point(self, cell: Cell) -> Point:
        """The column and row of a cell."""
        return point_at(cell % self.stride, cell // self.stride - 1)

    def neighbour(self, cell: Cell, direction: Direction) -> Cell:
        """The cell one step away, or the same for `STAY`. Given a point, it gives a point."""
        east, south = offset(direction)
        return cell + east + south * self.stride

    def has(self, cell: Cell, bits: i64) -> bool:
        """Whether the cell holds any of these bits."""
        return self.masks[cell] & bits != 0

    def add(self, cell: Cell, bits: i64) -> None:
        self.masks[cell] = self.masks[cell] | bits

    def clear(self, cell: Cell, bits: i64) -> None:
        self.masks[cell] = self.masks[cell] & ~bits

    def replace(self, cell: Cell, old_bits: i64, new_bits: i64) -> None:
        self.masks[cell] = self.masks[cell] & ~old_bits | new_bits

    def fill(self, left: i64, top: i64, right: i64, bottom: i64, mask: i64) -> None:
        """Give every cell of a rectangle, edges included, exactly this mask."""
        masks, stride = self.masks, self.stride
        row = self.cell(left, top)
        for _y in range(top, bottom + 1):
            for cell in range(row, row + right - left + 1):
                masks[cell] = mask
            row += stride

    def digest(self) -> i64:
        """A hash of the map's size and of everything on it."""
        digest = mix(self.width, self.height)
        for mask in self.masks:
            digest = mix(digest, mask)
        return digest

    def fingerprint(self, bits: i64) -> i64:
        """A hash of the map's size and of which cells hold any of these bits."""
        digest = mix(self.width, self.height)
        word: i64 = 1
        for mask in self.masks:
            word = word << 1 | i64(mask & bits != 0)
            if word >> 62:
                digest = mix(digest, word)
                word = 1
        return mix(digest, word)

    def copy_window(
        self, left: i64, top: i64, width: i64, height: i64, out: vec[u8], at: i64, layers: i64
    ) -> None:
        """Copy the masks of a rectangle, which may overhang the map, as layers of bytes."""
        masks, stride, rows = self.masks, self.stride, self.height
        copy_window(masks, stride, rows, self.outside, left, top, width, height, out, at, layers)
