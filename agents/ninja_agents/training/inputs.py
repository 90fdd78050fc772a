"""Observations in the form in which a rollout keeps them, so that each is encoded only once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from ninja_agents.training.bit_coder import BitCoder
from ninja_agents.training.onednn import quick_products
from ninja_agents.training.sparse import sum_chosen

Rows = NDArray[np.intp]


class Inputs(ABC):
    """How a policy's observations are stored, and how its features are computed from them."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy

    @abstractmethod
    def encode(self, observations: Any) -> Any:
        """Return a batch of observations in the stored form."""

    def join(self, batches: Sequence[Any]) -> Any:
        """Return several stored batches as one."""
        return each_array(lambda *arrays: np.concatenate(arrays), *batches)

    def take(self, batch: Any, rows: Rows) -> Any:
        """Return some rows of a stored batch."""
        return each_array(lambda array: array.take(rows, 0), batch)

    @abstractmethod
    def features(self, batch: Any) -> Tensor:
        """Return what the policy's features extractor gives for a stored batch."""

    def products(self) -> AbstractContextManager[None]:
        """Return the block in which the policy is run and trained."""
        return nullcontext()

    def refresh(self) -> None:  # noqa: B027
        """Note that the policy's weights have changed."""


class RawInputs(Inputs):
    """Keeps observations as they are, for any features extractor."""

    def encode(self, observations: Any) -> Any:
        # A resume makes arrays contiguous, and a CNN rounds differently when the strides differ.
        return each_array(np.ascontiguousarray, observations)

    def features(self, batch: Any) -> Tensor:
        features: Tensor = self._policy.extract_features(obs_as_tensor(batch, self._policy.device))
        return features


class SparseInputs(Inputs):
    """Keeps a bit for each of a `Trunk`'s cell inputs, of which about one in twenty is set.

    The first layer is then a sum of a few rows of a table.
    """

    def __init__(self, policy: Any) -> None:
        super().__init__(policy)
        self._trunk = policy.features_extractor
        self._encoder = self._trunk.encoder
        self._coder = BitCoder(self._encoder)
        self._acting_table: Tensor | None = None

    def encode(self, observations: Any) -> Any:
        grid, stats = self._encoder.split(observations)
        stats, symmetries = self._encoder.move_stats(stats)
        bits = self._coder.pack(grid, symmetries)
        return {"bits": bits, "stats": stats, "symmetries": symmetries}

    def features(self, batch: Any) -> Tensor:
        table = self._acting_table
        if table is None or torch.is_grad_enabled():
            table = self._coder.inputs_of_columns @ self._trunk.first_rows()
            self._acting_table = None if table.requires_grad else table
        sums = self._coder.matrix(batch["bits"], batch["stats"]) @ table
        stats, symmetries = torch.from_numpy(batch["stats"]), torch.from_numpy(batch["symmetries"])
        features: Tensor = self._trunk.finish(sums, stats, symmetries, sum_chosen)
        return features

    def products(self) -> AbstractContextManager[None]:
        return quick_products()

    def refresh(self) -> None:
        self._acting_table = None


def each_array(function: Any, *batches: Any) -> Any:
    """Apply a function to the matching arrays of some observations, which may be dicts."""
    if isinstance(batches[0], dict):
        return {key: function(*(batch[key] for batch in batches)) for key in batches[0]}
    return function(*batches)
