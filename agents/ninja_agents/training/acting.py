"""Running an SB3 policy on encoded inputs, without the overhead of its distribution objects."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.maskable.utils import get_action_masks
from torch import Tensor

from ninja_agents.training.rollout import Inputs, Memory
from ninja_agents.vec_env import NinjaVecEnv

_MASKED_LOGIT = -1e8  # As in MaskablePPO. With minus infinity, the entropy would not be a number.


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
        is_native = isinstance(env.unwrapped, NinjaVecEnv)
        masks = env.unwrapped.env_batch.masks() if is_native else get_action_masks(env)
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
