"""The few loops that the compiled build runs as hand-written C. None holds a rule of any game.

The build replaces each body here with its twin in the folder ``native``. Interpreted, the first
three do their work in Python, and the others tell their caller to take its own slower path.
"""

from __future__ import annotations

from typing import Any

from librt.vecs import vec
from mypy_extensions import i64, u8


def copy_window(
    masks: vec[i64],
    stride: i64,
    rows: i64,
    outside: i64,
    left: i64,
    top: i64,
    width: i64,
    height: i64,
    out: vec[u8],
    at: i64,
    layers: i64,
) -> None:
    """Copy a rectangle of a `Grid`, which may overhang it, into ``out`` from ``at`` on.

    The first layer gets the lowest byte of each cell's mask, the second the next byte, and so on.
    """
    first, end = max(left, 0), min(left + width, stride - 1)
    cells = [outside] * (width * height)
    for y in range(max(top, 0), min(top + height, rows)):
        start = (y - top) * width + first - left
        row = (y + 1) * stride
        cells[start : start + end - first] = list(masks[row + first : row + end])
    for layer in range(layers):
        for mask in cells:
            out[at] = u8(mask >> 8 * layer & 0xFF)
            at += 1


def unset(thing: Any, name: str) -> None:
    """Delete an attribute. ``del`` is slow on a class whose assignments are checked."""
    delattr(thing, name)


def plain_cell(point: Any, stride: i64, rows: i64) -> i64:
    """The cell of a `Grid` at a tuple of two ``int`` that is on its map. Or else 0."""
    if isinstance(point, tuple) and len(point) == 2:
        x, y = point
        if type(x) is int and type(y) is int and 0 <= x < stride - 1 and 0 <= y < rows:
            return (y + 1) * stride + x
    return 0


def expand_planes(layers: Any, out: Any, planes: i64, area: i64) -> bool:
    """Write each bit of some windows' layers as a byte of ``out``. Say whether that was done."""
    return False


def paint_cells(masks: Any, keys: Any, icons: Any, out: Any, width: i64) -> bool:
    """Copy each mask's icon into pictures. It is not done if a mask is not in the sorted keys."""
    return False


def find_routes(grids: Any, bands: Any, out: Any, planes: i64, side: i64, wall: i64) -> bool:
    """Search from the centre of each window, round its walls. Say whether that was done.

    A cell belongs to each move that begins a shortest way to it, and to the entry of ``bands`` for
    that way's length. A row of ``out`` says for each move and band whether such a cell has each
    plane, or none. Then it says for each move which cells belong to it.
    """
    return False


def pack_nonzero(rows: Any, tables: Any, choices: Any, out: Any, size: i64) -> bool:
    """Set a bit of ``out`` for each nonzero byte of some rows. Say whether that was done.

    Each row chooses a table, which gives the bit for each of its ``size`` bytes, or -1.
    """
    return False


def list_bits(bits: Any, out: Any, words: i64, grouped: i64) -> bool:
    """Make a sparse matrix of ones from rows of 64-bit words. Say whether that was done.

    Each nibble of the first ``grouped`` words has a column for each of its 16 values, and each
    later bit has one. Zeros are not listed. ``out`` gets where each row starts, where the last one
    ends, and then the columns. It needs room for one full row to spare.
    """
    return False


def sum_by_row(columns: Any, starts: Any, numbers: Any, table: Any, out: Any, width: i64) -> bool:
    """Set ``out`` to a matrix times ``table``. Say whether that was done.

    The matrix's first columns are sparse ones, and its last are the dense ``numbers``.
    """
    return False


def add_by_column(columns: Any, starts: Any, numbers: Any, sums: Any, out: Any, width: i64) -> bool:
    """Add such a matrix's transpose times ``sums`` to ``out``. Say whether that was done."""
    return False


def copy_natively(source: Any, target: Any, policy: Any, deepcopy: Any, dice: Any) -> Any:
    """A deep copy, made in ``target`` unless that is ``None``. Or else ``NotImplemented``."""
    return NotImplemented


def note_footprint(
    game: Any, skipped: Any, policy: Any, notes: vec[i64], at: i64, room: i64, arrays: i64
) -> i64:
    """Note where the parts of a game lie in memory, for `prefetch`. Return the room for them all.

    The first ``arrays`` notes are kept for large arrays. The part ``skipped`` is left out.
    """
    return 0


def prefetch(notes: vec[i64], at: i64, room: i64, arrays: i64) -> None:
    """Ask the processor to bring the memory in these notes into its cache."""


def prefetch_square(masks: vec[i64], stride: i64, cell: i64, radius: i64) -> None:
    """Ask the same for the masks of a `Grid` that lie in a small square around a cell."""


def allow_avx2(allowed: bool) -> bool:
    """Let tests choose between the kernels' two versions. Say whether AVX2 is now in use."""
    return False
