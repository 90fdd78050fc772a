"""Sparse matrices of ones, and their products with weights. Each has a kernel and a slower path."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from ninja_env.engine import add_by_column, list_nonzero


class Lister:
    """Finds the entries that are set in rows of zeros and ones."""

    def __init__(self, tables: NDArray[np.int32]) -> None:
        """Each of the ``tables`` gives a column for each entry of a row."""
        self._tables = tables
        self._width = int(tables.max()) + 1
        self._scratch = np.empty(0, np.int32)

    def ones_in(self, rows: NDArray[Any], choices: NDArray[np.intp]) -> csr_array:
        """Return the rows as a sparse matrix, each by the table that it chooses."""
        count, size = rows.shape
        flags = np.ascontiguousarray(rows.view(np.bool_) if rows.itemsize == 1 else rows != 0)
        if len(self._scratch) <= count + flags.size:
            self._scratch = np.empty(count + 1 + flags.size, np.int32)
        if list_nonzero(flags, self._tables, choices.astype(np.int64), self._scratch, size):
            listed = self._scratch[: count + 1 + self._scratch[count]].copy()
            return _ones(listed[count + 1 :], listed[: count + 1], self._width)
        entries = np.flatnonzero(flags)
        starts = entries.searchsorted(np.arange(count + 1) * size).astype(np.int32)
        entries += np.repeat((choices - np.arange(count)) * size, np.diff(starts))
        return _ones(self._tables.take(entries), starts, self._width)


def product(ones: csr_array, weights: Tensor) -> Tensor:
    """Return ``ones @ weights``, with a gradient for the weights."""
    sums: Tensor = _Product.apply(ones, weights)  # type: ignore[no-untyped-call]
    return sums


def sum_chosen(table: Tensor, chosen: Tensor) -> Tensor:
    """Return ``table[chosen].sum(1)``."""
    count, width = chosen.shape
    starts = np.arange(0, count * width + 1, width, dtype=np.int32)
    return product(_ones(chosen.int().numpy(force=True).ravel(), starts, len(table)), table)


def _ones(columns: NDArray[np.int32], starts: NDArray[np.int32], width: int) -> csr_array:
    return csr_array((np.ones(len(columns), np.bool_), columns, starts), (len(starts) - 1, width))


class _Product(torch.autograd.Function):
    """Torch's own gradient of ``embedding_bag`` is slow. Here it is a sum by column."""

    @staticmethod
    def forward(context: Any, ones: csr_array, weights: Tensor) -> Tensor:
        context.ones = ones
        return _sum_groups(weights.detach(), ones)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        ones, gradient = context.ones, gradient.contiguous()
        if gradient.is_cpu and gradient.dtype == torch.float32 and ones.indices.dtype == np.int32:
            sums = gradient.new_zeros(ones.shape[1], gradient.shape[1])
            arrays = ones.indices, ones.indptr, gradient.numpy(), sums.numpy()
            if add_by_column(*arrays, gradient.shape[1]):
                return None, sums
        return None, _sum_groups(gradient, ones.tocsc())


def _sum_groups(matrix: Tensor, groups: Any) -> Tensor:
    rows, starts = (torch.from_numpy(a).to(matrix.device) for a in (groups.indices, groups.indptr))
    return torch.nn.functional.embedding_bag(
        rows, matrix, starts, mode="sum", include_last_offset=True
    )
