"""The base class of trained agents, which chooses an action from a network's logits."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Appraisal, Prediction


class PolicyOutput(NamedTuple):
    """A network's output for a batch of observations."""

    logits: NDArray[np.floating]
    values: NDArray[np.float32] | None
    state: Any = None


class PolicyAgent(Agent):
    """Samples actions with its own random generator, so they do not depend on torch's seed."""

    def __init__(self, env: Any, masked: bool) -> None:
        super().__init__(env)
        self._masked = masked

    @abstractmethod
    def forward(
        self, batch: Any, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> PolicyOutput:
        """Run the network."""

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
    ) -> Prediction:
        logits, _, state = self._output_for(obs, state, episode_start)
        if not deterministic:
            # Adding Gumbel noise and taking the largest logit samples from the softmax.
            logits = logits + self.rng.gumbel(size=logits.shape)
        return self.shaped(logits.argmax(axis=1), obs), state

    def appraise(self, obs: Any, state: Any = None) -> Appraisal | None:
        logits, values, _ = self._output_for(obs, state, None)
        if values is None:
            return None
        odds = np.exp(logits[0] - logits[0].max())
        return Appraisal(odds / odds.sum(), float(values[0]))

    def _output_for(
        self, obs: Any, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> PolicyOutput:
        if not self.is_batch(obs):
            obs = {key: obs[key][None] for key in obs} if isinstance(obs, dict) else obs[None]
        output = self.forward(obs, state, episode_start)
        if self._masked:
            return output._replace(logits=np.where(self.action_masks(), output.logits, -np.inf))
        return output
