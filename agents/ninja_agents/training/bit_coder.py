"""A trunk's inputs as bits, and as a sparse matrix. Each step has a kernel and a slower path."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.trained import SYMMETRIES, SymmetryEncoder
from ninja_agents.training.sparse import Sparse
from ninja_env.engine import list_bits, pack_nonzero

_WORD, _NIBBLE = 64, 4
_NIBBLE_VALUES = 2**_NIBBLE


class BitCoder:
    """Packs a bit for each cell and for each symmetry. The cells that are often set come first.

    In the matrix, a nibble of those cells has a column for each of its values. So a maze's 45 walls
    make about 20 entries. Each other bit and each stat has a column of its own.

    Attributes:
        inputs_of_columns: For each column, the rows of `Trunk.first_rows` that it stands for.
    """

    def __init__(self, encoder: SymmetryEncoder) -> None:
        order = np.argsort(~encoder.common, kind="stable")
        self._places = encoder.cells[:, order]
        self._bit_at = np.full((len(self._places), encoder.grid_size), -1, np.int32)
        np.put_along_axis(self._bit_at, self._places, np.arange(len(order))[None], 1)
        self._words = -(-(len(order) + len(SYMMETRIES)) // _WORD)
        self._grouped = int(encoder.common.sum()) // _WORD
        self._blanks = _packed(np.eye(len(SYMMETRIES), self._words * _WORD, len(order), np.bool_))

        stats = np.arange(len(order), len(encoder.gains))
        nibbles, singles = np.split(order, [self._grouped * _WORD])
        singles = np.concatenate((singles, np.add(SYMMETRIES, len(encoder.gains)), stats))
        nibbles = nibbles.reshape(-1, _NIBBLE)
        is_set = np.arange(_NIBBLE_VALUES)[:, None] >> np.arange(_NIBBLE) & 1
        inputs = nibbles[:, is_set.nonzero()[1]].ravel(), singles
        counts = np.tile(is_set.sum(1), len(nibbles)), np.ones_like(singles)
        self.inputs_of_columns = Sparse.of_ones(np.concatenate(inputs), np.concatenate(counts))

    def pack(self, grids: NDArray[Any], symmetries: NDArray[np.intp]) -> NDArray[np.uint8]:
        """Return a row of bits for each flattened grid, under its symmetry."""
        flags = np.ascontiguousarray(grids.view(np.bool_) if grids.itemsize == 1 else grids != 0)
        bits = self._blanks.take(symmetries, 0)
        if not pack_nonzero(flags, self._bit_at, symmetries.astype(np.int64), bits, flags.shape[1]):
            for symmetry in np.unique(symmetries):
                rows = symmetries == symmetry
                packed = _packed(flags[rows].take(self._places[symmetry], 1))
                bits[rows, : packed.shape[1]] |= packed
        return bits

    def matrix(self, bits: NDArray[np.uint8], stats: NDArray[np.float32]) -> Sparse:
        """Return rows of bits and of stats as one matrix."""
        rows, nibbles = len(bits), self._grouped * _WORD // _NIBBLE
        fields = nibbles + (self._words - self._grouped) * _WORD
        listed = np.empty(rows + 1 + 8 * np.count_nonzero(bits) + fields, np.int32)
        if list_bits(bits, listed, self._words, self._grouped):
            return Sparse(listed[rows + 1 :][: listed[rows]], listed[: rows + 1], stats)
        pairs, singles = np.split(bits, [nibbles // 2], 1)
        halves = np.stack((pairs & _NIBBLE_VALUES - 1, pairs >> _NIBBLE), 2).reshape(rows, nibbles)
        values = np.hstack((halves, np.unpackbits(singles, 1, bitorder="little")))
        entries = np.flatnonzero(values != 0)
        row, field = np.divmod(entries, fields)
        of_nibbles = field * _NIBBLE_VALUES + values.take(entries)
        columns = np.where(field < nibbles, of_nibbles, field + nibbles * (_NIBBLE_VALUES - 1))
        return Sparse.of_ones(columns, np.bincount(row, minlength=rows))._replace(numbers=stats)


def _packed(flags: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(flags, 1, "little")
