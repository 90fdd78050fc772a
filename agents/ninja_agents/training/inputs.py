"""Observations in the form in which a rollout keeps them, so that each is encoded only once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from ninja_agents.training.sparse import Lister, product, sum_chosen

Rows = NDArray[np.intp]


class Inputs(ABC):
    """How a policy's observations are stored, and how its features are computed from them."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy

    @abstractmethod
    def encode(self, observations: Any) -> Any:
        """Return a batch of observations in the stored form."""

    @abstractmethod
    def join(self, batches: Sequence[Any]) -> Any:
        """Return several stored batches as one."""

    @abstractmethod
    def take(self, batch: Any, rows: Rows) -> Any:
        """Return some rows of a stored batch."""

    @abstractmethod
    def features(self, batch: Any) -> Tensor:
        """Return what the policy's features extractor gives for a stored batch."""

    def refresh(self) -> None:  # noqa: B027
        """Note that the policy's weights have changed."""


class RawInputs(Inputs):
    """Keeps observations as they are, for any features extractor."""

    def encode(self, observations: Any) -> Any:
        # A resume makes arrays contiguous, and a CNN rounds differently when the strides differ.
        return each_array(np.ascontiguousarray, observations)

    def join(self, batches: Sequence[Any]) -> Any:
        return each_array(lambda *arrays: np.concatenate(arrays), *batches)

    def take(self, batch: Any, rows: Rows) -> Any:
        return each_array(lambda array: array[rows], batch)

    def features(self, batch: Any) -> Tensor:
        features: Tensor = self._policy.extract_features(obs_as_tensor(batch, self._policy.device))
        return features


class _SparseBatch(NamedTuple):
    cells: sparse.csr_array
    stats: NDArray[np.float32]
    symmetries: Rows


class SparseInputs(Inputs):
    """Keeps only which of a `Trunk`'s cell inputs are set, which is about one in ten.

    The first layer is then a sum of those inputs' rows of weights.
    """

    def __init__(self, policy: Any) -> None:
        super().__init__(policy)
        self._trunk = policy.features_extractor
        self._encoder = encoder = self._trunk.encoder
        width = encoder.cells.shape[1]
        # The entries that the trunk skips get one more column, which has no weights.
        self._spare = int(width < encoder.grid_size)
        columns = np.full((len(encoder.cells), encoder.grid_size), width, np.int32)
        np.put_along_axis(columns, encoder.cells, np.arange(width)[None], 1)
        self._lister = Lister(columns)
        self._acting_weights: tuple[Tensor, Tensor] | None = None

    def encode(self, observations: Any) -> _SparseBatch:
        grid, stats = self._encoder.split(observations)
        stats, symmetries = self._encoder.move_stats(stats)
        return _SparseBatch(self._lister.ones_in(grid, symmetries), stats, symmetries)

    def join(self, batches: Sequence[_SparseBatch]) -> _SparseBatch:
        cells, stats, symmetries = zip(*batches, strict=True)
        return _SparseBatch(sparse.vstack(cells), np.concatenate(stats), np.concatenate(symmetries))

    def take(self, batch: _SparseBatch, rows: Rows) -> _SparseBatch:
        return _SparseBatch(batch.cells[rows], batch.stats.take(rows, 0), batch.symmetries[rows])

    def features(self, batch: _SparseBatch) -> Tensor:
        if torch.is_grad_enabled():
            cell_weights, stat_weights = self._first_weights()
        else:
            self._acting_weights = self._acting_weights or self._first_weights()
            cell_weights, stat_weights = self._acting_weights
        stats, symmetries = (torch.from_numpy(part).to(cell_weights.device) for part in batch[1:])
        sums = product(batch.cells, cell_weights)
        features: Tensor = self._trunk.finish(sums, stats, stat_weights, symmetries, sum_chosen)
        return features

    def refresh(self) -> None:
        self._acting_weights = None

    def _first_weights(self) -> tuple[Tensor, Tensor]:
        cell_weights, stat_weights = self._trunk.first_weights()
        if self._spare:
            cell_weights = torch.nn.functional.pad(cell_weights, (0, 0, 0, 1))
        return cell_weights, stat_weights


def each_array(function: Any, *batches: Any) -> Any:
    """Apply a function to the matching arrays of some observations, which may be dicts."""
    if isinstance(batches[0], dict):
        return {key: function(*(batch[key] for batch in batches)) for key in batches[0]}
    return function(*batches)
