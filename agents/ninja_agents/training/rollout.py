"""One process's share of a rollout, in which each observation is encoded only once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from ninja_agents.training.sparse import BitCoder, quick_products, sum_chosen

Memory = tuple[Tensor, Tensor]
"""An LSTM's hidden state and cell state, with a row for each env."""


class Inputs:
    """How a policy's observations are stored, and its features computed. Here they stay raw."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy

    def encode(self, observations: Any) -> Any:
        """Return a batch of observations in the stored form."""
        # A resume makes arrays contiguous, and a CNN rounds differently when the strides differ.
        return each_array(np.ascontiguousarray, observations)

    def features(self, batch: Any) -> Tensor:
        """Return what the policy's features extractor gives for a stored batch."""
        features: Tensor = self._policy.extract_features(obs_as_tensor(batch, self._policy.device))
        return features

    def products(self) -> AbstractContextManager[None]:
        """Return the block in which the policy is run and trained."""
        return nullcontext()

    def refresh(self) -> None:
        """Note that the policy's weights have changed."""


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


class Minibatch(NamedTuple):
    """Some sequences of steps. All their first steps come first, then all their second steps."""

    inputs: Any
    masks: Tensor | None
    memory: Memory | None
    episode_starts: Tensor
    actions: Tensor
    values: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class EncodedRollout(RolloutBuffer):
    """SB3's buffer, but with encoded inputs in place of its observations.

    Attributes:
        sequence_length: How many steps of an env stay together. It is 1 unless there is an LSTM.
    """

    def __init__(self, sequence_length: int, n_steps: int, **keywords: Any) -> None:
        self.sequence_length = sequence_length
        super().__init__(n_steps, spaces.Box(0, 1, (0,)), **keywords)

    def reset(self) -> None:
        super().reset()
        self._encoded: list[Any] = []
        self._masks: list[Tensor] = []
        self._memories: list[Memory] = []

    def add_step(
        self, encoded: Any, masks: Tensor | None, memory: Memory | None, *results: Any
    ) -> None:
        """Keep what the policy was given, and the ``results`` that SB3's ``add`` takes."""
        self._encoded.append(encoded)
        if masks is not None:
            self._masks.append(masks)
        if memory is not None and self.pos % self.sequence_length == 0:
            self._memories.append(memory)
        self.add(self.observations[0], *results)

    def minibatches(self, size: int, all_envs: int) -> Iterator[Minibatch | None]:
        """Yield this process's part of each minibatch of an epoch, or ``None`` if it has none.

        ``size`` is the steps of a minibatch over all processes, which have ``all_envs`` envs.
        """
        length, envs = self.sequence_length, self.n_envs
        an_env = self.buffer_size // length
        bounds = np.arange(0, an_env * all_envs, size // length)[1:] * envs // all_envs
        if len(self._encoded) > 1:
            self._encoded = [each_array(lambda *arrays: np.concatenate(arrays), *self._encoded)]
        masks = torch.cat(self._masks) if self._masks else None
        memories = [torch.cat(parts) for parts in zip(*self._memories, strict=True)]
        columns = self.episode_starts, self.actions.astype(np.int64), self.values, self.log_probs
        # SB3 numbers the steps env by env, so this draws the same minibatches as it does.
        for drawn in np.split(np.random.permutation(an_env * envs), bounds):
            if not len(drawn):
                yield None
                continue
            env, sequence = np.divmod(drawn, an_env)
            rows = ((sequence * length + np.arange(length)[:, None]) * envs + env).ravel()
            first = self._tensor(sequence * envs + env)
            yield Minibatch(
                each_array(methodcaller("take", rows, 0), self._encoded[0]),
                None if masks is None else masks.index_select(0, self._tensor(rows)),
                (memories[0][first], memories[1][first]) if memories else None,
                *(self._tensor(x.take(rows)) for x in (*columns, self.advantages, self.returns)),
            )

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)
