"""Sparse matrices, and their products with weights. Each has a kernel and a slower path."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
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
        numbers = torch.as_tensor(self.numbers).to(table)
        sums = _sum_groups(table, self.columns, self.starts)
        return sums.addmm_(numbers, table[len(table) - numbers.shape[1] :])

    def transposed_times(self, sums: Tensor, width: int) -> Tensor:
        """Return the transpose times ``sums``. The matrix has ``width`` columns."""
        table = sums.new_zeros(width, sums.shape[1])
        if self._by_kernel(add_by_column, sums, table):
            return table
        rows, dense = self.numbers.shape
        ones = np.ones(len(self.columns), np.bool_)
        turned = csr_array((ones, self.columns, self.starts), (rows, width - dense)).tocsc()
        of_numbers = torch.as_tensor(self.numbers).to(sums).T @ sums
        return torch.cat((_sum_groups(sums, turned.indices, turned.indptr), of_numbers))

    def _by_kernel(self, kernel: Callable[..., bool], given: Tensor, out: Tensor) -> bool:
        is_plain = given.is_cpu and given.dtype == torch.float32
        return is_plain and kernel(*self, given.contiguous().numpy(), out.numpy(), out.shape[1])


def sum_chosen(table: Tensor, chosen: Tensor) -> Tensor:
    """Return ``table[chosen].sum(1)``."""
    return Sparse.of_ones(chosen.numpy(force=True).ravel(), np.full(*chosen.shape)) @ table


class _Product(torch.autograd.Function):
    """Torch's own gradient of ``embedding_bag`` is slow."""

    @staticmethod
    def forward(context: Any, matrix: Sparse, table: Tensor) -> Tensor:
        context.matrix, context.width = matrix, len(table)
        return matrix @ table.detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.transposed_times(gradient, context.width)


def _sum_groups(matrix: Tensor, *rows_and_starts: NDArray[Any]) -> Tensor:
    rows, starts = (torch.as_tensor(part, device=matrix.device) for part in rows_and_starts)
    return torch.nn.functional.embedding_bag(
        rows, matrix, starts, mode="sum", include_last_offset=True
    )
