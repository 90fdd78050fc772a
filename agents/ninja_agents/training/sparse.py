"""A trunk's inputs as bits and as a sparse matrix, and its products on the CPU.

Each step has a kernel, and a slower path through NumPy or SciPy.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ninja_agents.trained import SYMMETRIES, SymmetryEncoder, as_flags
from ninja_env.engine import add_by_column, list_bits, pack_nonzero, sum_by_row

_WORD, _NIBBLE = 64, 4
_NIBBLE_VALUES = 2**_NIBBLE
_PROBE_SIDE = 256  # A smaller product might keep float32 where a large one does not.


class Sparse(NamedTuple):
    """A matrix whose first columns hold a few ones, and whose last hold any ``numbers``.

    Attributes:
        columns: The columns of the ones, row by row.
        starts: Where each row starts among them, and where the last one ends.
    """

    columns: NDArray[np.int32]
    starts: NDArray[np.int32]
    numbers: NDArray[np.float32]

    @classmethod
    def of_ones(cls, columns: NDArray[Any], counts: NDArray[Any]) -> Sparse:
        """Make a matrix without numbers, whose rows have these ``counts`` of ones."""
        starts = np.append(0, counts.cumsum()).astype(np.int32)
        return cls(columns.astype(np.int32), starts, np.empty((len(counts), 0), np.float32))

    def __matmul__(self, table: Tensor) -> Tensor:
        """Return the product, with a gradient for the table."""
        if table.requires_grad:
            return _Product.apply(self, table)  # type: ignore[no-untyped-call,no-any-return]
        sums = table.new_empty(len(self.numbers), table.shape[1])
        if self._by_kernel(sum_by_row, table, sums):
            return sums
        return torch.from_numpy(self._for_scipy(len(table)) @ table.numpy())

    def transposed_times(self, sums: Tensor, width: int) -> Tensor:
        """Return the transpose times ``sums``. The matrix has ``width`` columns."""
        table = sums.new_zeros(width, sums.shape[1])
        if self._by_kernel(add_by_column, sums, table):
            return table
        return torch.from_numpy(self._for_scipy(width).T @ sums.numpy())

    def _by_kernel(self, kernel: Callable[..., bool], given: Tensor, out: Tensor) -> bool:
        arrays = given.contiguous().numpy(), out.numpy()
        return given.dtype == torch.float32 and kernel(*self, *arrays, out.shape[1])

    def _for_scipy(self, width: int) -> Any:
        """SciPy adds in the kernels' order, unlike torch. So both builds learn the same weights."""
        from scipy.sparse import csr_array, hstack  # The compiled build does not wait for it.

        rows, dense = self.numbers.shape
        ones = np.ones(len(self.columns), np.float32), self.columns, self.starts
        return hstack((csr_array(ones, (rows, width - dense)), csr_array(self.numbers)), "csr")


def sum_chosen(table: Tensor, chosen: Tensor) -> Tensor:
    """Return ``table[chosen].sum(1)``."""
    return Sparse.of_ones(chosen.numpy().ravel(), np.full(*chosen.shape)) @ table


class _Product(torch.autograd.Function):
    """Torch's own gradient of ``embedding_bag`` is slow."""

    @staticmethod
    def forward(context: Any, matrix: Sparse, table: Tensor) -> Tensor:
        context.matrix, context.width = matrix, len(table)
        return matrix @ table.detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.transposed_times(gradient, context.width)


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
        self._bit_at = np.full((len(self._places), encoder.entry_count), -1, np.int32)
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
        flags, bits = as_flags(grids), self._blanks.take(symmetries, 0)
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


def quick_products() -> AbstractContextManager[None]:
    """Multiply by oneDNN, which uses AVX-512 also on AMD's CPUs, where MKL does not.

    Torch calls oneDNN only if it may round to bfloat16. Few CPUs do round, and those are left to
    MKL. Keep users' code out of the block, where ``torch.get_float32_matmul_precision`` raises.
    """
    return _by_onednn() if _keeps_float32() else nullcontext()


@contextmanager
def _by_onednn() -> Iterator[None]:
    matmul = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    usual, matmul.fp32_precision = matmul.fp32_precision, "bf16"
    try:
        yield
    finally:
        matmul.fp32_precision = usual


@cache
def _keeps_float32() -> bool:
    if not hasattr(torch.backends.mkldnn, "matmul"):  # Torch 2.8
        return False
    thirds = torch.full((_PROBE_SIDE, _PROBE_SIDE), 1 / 3)
    with _by_onednn():
        return torch.equal(thirds @ torch.eye(_PROBE_SIDE), thirds)
