"""One process's share of a rollout: encoding each observation once, acting, and the buffer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from ninja_agents.agent import joined
from ninja_agents.training.sparse import BitCoder, quick_products, sum_chosen

_MASKED_LOGIT = -1e8  # As in MaskablePPO. With minus infinity, the entropy would not be a number.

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
        features: Tensor = self._policy.extract_features(on_device(batch, self._policy.device))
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
        bits = self._coder.pack(self._encoder.entries(grid), symmetries)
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


def each_array(function: Any, batch: Any) -> Any:
    """Apply a function to an array of observations, or to each array of a dict."""
    return (
        {k: function(x) for k, x in batch.items()} if isinstance(batch, dict) else function(batch)
    )


def on_device(observations: Any, device: torch.device) -> Any:
    """Apple's GPUs have no float64, which SB3's policies would round to float32 anyway."""
    if device.type != "cpu":
        observations = each_array(lambda x: np.float32(x) if x.dtype == float else x, observations)
    return obs_as_tensor(observations, device)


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

    def add_rewards(self, rewards: NDArray[np.float32], dones: NDArray[np.bool_]) -> None:
        """Add to the rewards of a finished rollout. Advantages are linear in them."""
        self.rewards += rewards
        later = np.zeros(self.n_envs, np.float32)
        for step in reversed(range(self.buffer_size)):
            later = rewards[step] + self.gamma * self.gae_lambda * later * ~dones[step]
            self.advantages[step] += later
            self.returns[step] += later

    def minibatches(self, size: int, all_envs: int) -> Iterator[Minibatch | None]:
        """Yield this process's part of each minibatch of an epoch, or ``None`` if it has none.

        ``size`` is the steps of a minibatch over all processes, which have ``all_envs`` envs.
        """
        length, envs = self.sequence_length, self.n_envs
        an_env = self.buffer_size // length
        bounds = np.arange(0, an_env * all_envs, size // length)[1:] * envs // all_envs
        if len(self._encoded) > 1:
            self._encoded = [joined(self._encoded)]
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


class Outputs(NamedTuple):
    """A policy's outputs. The log-probabilities have a row for each action, which is quickest."""

    log_probs: Tensor
    values: Tensor
    memory: Memory | None

    def probabilities(self) -> Tensor:
        """Torch's ``exp`` would take ten times as long where actions are masked."""
        return self.log_probs.softmax(0)

    def sample(self, uniform: NDArray[np.float64]) -> NDArray[np.int64]:
        """Choose an action for each observation, given a random number below 1 for each."""
        totals = self.probabilities().cumsum(0).numpy(force=True)
        actions: NDArray[np.int64] = (totals <= uniform * totals[-1]).sum(0)
        return actions


class PolicyRunner:
    """Runs a plain, a maskable or a recurrent policy."""

    def __init__(self, policy: Any, inputs: Inputs) -> None:
        self._policy = policy
        self.inputs = inputs
        self.lstm = getattr(policy, "lstm_actor", None)

    def blank_memory(self, envs: int) -> Memory | None:
        """Return the memory with which episodes start, if the policy has one."""
        if self.lstm is None:
            return None
        blank = torch.zeros(envs, self.lstm.hidden_size, device=self._policy.device)
        return blank, blank

    def masks_of(self, env: Any) -> Tensor | None:
        """Return an SB3 vector env's action masks, if the policy uses them."""
        if not isinstance(self._policy, MaskableActorCriticPolicy):
            return None
        masks = env.unwrapped.masks() if hasattr(env.unwrapped, "masks") else get_action_masks(env)
        return torch.from_numpy(masks).to(self._policy.device, torch.bool)

    def run(
        self, encoded: Any, masks: Tensor | None, memory: Memory | None, episode_starts: Any
    ) -> Outputs:
        """Run the policy on a step of each env, or on several steps in the order of `Minibatch`."""
        with self.inputs.products():
            policy, features = self._policy, self.inputs.features(encoded)
            if memory is not None:
                features, memory = self._remember(features, memory, episode_starts)
            for_actor, for_critic = policy.mlp_extractor(features)
            logits, values = policy.action_net(for_actor), policy.value_net(for_critic)
        if masks is not None:
            logits = logits.where(masks, _MASKED_LOGIT)
        return Outputs(logits.T.contiguous().log_softmax(0), values.ravel(), memory)

    def _remember(self, features: Tensor, memory: Memory, starts: Any) -> tuple[Tensor, Memory]:
        """Run the LSTM, clearing it where episodes start. Torch's own cannot do that on the way."""
        lstm: Any = self.lstm
        hidden, cell = memory
        envs, width = hidden.shape
        bias = lstm.bias_ih_l0 + lstm.bias_hh_l0
        from_inputs = torch.addmm(bias, features, lstm.weight_ih_l0.T).view(-1, envs, 4 * width)
        kept = 1 - torch.as_tensor(starts, device=features.device).float().view(-1, envs, 1)
        outputs, recurrent = [], lstm.weight_hh_l0.T
        for from_input, keep in zip(from_inputs, kept, strict=True):
            gates = torch.addmm(from_input, hidden * keep, recurrent)
            admit, retain, news, reveal = gates.chunk(4, 1)
            cell = torch.addcmul(admit.sigmoid() * _tanh(news), retain.sigmoid(), cell * keep)
            hidden = reveal.sigmoid() * _tanh(cell)
            outputs.append(hidden)
        return torch.cat(outputs), (hidden, cell)


def _tanh(values: Tensor) -> Tensor:
    """On a CPU this is about twice as quick as torch's own."""
    return (2 * values).sigmoid() * 2 - 1
