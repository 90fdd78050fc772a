"""One process's share of a rollout, and the minibatches that are drawn from it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Tensor

from ninja_agents.training.inputs import Inputs

Memory = tuple[Tensor, Tensor]
"""An LSTM's hidden state and cell state, with a row for each env."""


class Minibatch(NamedTuple):
    """Some sequences of steps. All their first steps come first, then all their second steps."""

    inputs: Any
    masks: Tensor | None
    memory: Memory | None
    episode_starts: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class EncodedRollout(RolloutBuffer):
    """SB3's buffer, but with encoded inputs in place of its observations.

    Attributes:
        sequence_length: How many steps of an env stay together. It is 1 unless there is an LSTM.
    """

    def __init__(self, inputs: Inputs, sequence_length: int, n_steps: int, **keywords: Any) -> None:
        self._inputs = inputs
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

    def minibatches(self, epochs: int, size: int, all_envs: int) -> Iterator[Minibatch | None]:
        """Yield this process's part of each minibatch, or ``None`` if it has no part in one.

        ``size`` is the steps of a minibatch over all processes, which have ``all_envs`` envs.
        """
        length, envs = self.sequence_length, self.n_envs
        an_env = self.buffer_size // length
        bounds = np.arange(0, an_env * all_envs, size // length)[1:] * envs // all_envs
        encoded, self._encoded = self._inputs.join(self._encoded), []
        masks = torch.cat(self._masks) if self._masks else None
        memories = [torch.cat(parts) for parts in zip(*self._memories, strict=True)]
        actions = self.actions.astype(np.int64)
        columns = self.episode_starts, actions, self.log_probs, self.advantages, self.returns
        for _ in range(epochs):
            # SB3 numbers the steps env by env, so this draws the same minibatches as it does.
            for drawn in np.split(np.random.permutation(an_env * envs), bounds):
                if not len(drawn):
                    yield None
                    continue
                env, sequence = np.divmod(drawn, an_env)
                rows = ((sequence * length + np.arange(length)[:, None]) * envs + env).ravel()
                first = self._tensor(sequence * envs + env)
                yield Minibatch(
                    self._inputs.take(encoded, rows),
                    None if masks is None else masks.index_select(0, self._tensor(rows)),
                    (memories[0][first], memories[1][first]) if memories else None,
                    *(self._tensor(column.take(rows)) for column in columns),
                )

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)
