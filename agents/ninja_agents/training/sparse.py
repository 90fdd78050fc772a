"""Sparse matrices, and their products with weights on the CPU, by a kernel or else by SciPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from torch import Tensor

from ninja_env.engine import add_by_column, sum_by_row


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

    def _for_scipy(self, width: int) -> csr_array:
        """SciPy adds in the kernels' order, unlike torch. So both builds learn the same weights."""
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
