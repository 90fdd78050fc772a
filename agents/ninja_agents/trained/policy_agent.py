"""The base class of trained agents, which chooses an action from a network's logits."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Appraisal, refuse_tuple
from ninja_env.engine import SettingError


class PolicyOutput(NamedTuple):
    """A network's output for a batch of observations."""

    logits: NDArray[np.floating]
    values: NDArray[np.float32] | None
    state: Any = None


class PolicyAgent(Agent, ABC):
    """Samples actions with its own random generator, so they do not depend on torch's seed."""

    def __init__(self, env: Any, masked: bool, shapes: Sequence[Any]) -> None:
        """``shapes`` are those of the observations that the network can read."""
        super().__init__(env)
        self._shapes = shapes
        self._read_parts = {key for each in shapes if isinstance(each, dict) for key in each}
        self._masked = masked

    @abstractmethod
    def forward(
        self, batch: Any, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> PolicyOutput:
        """Run the network."""

    def act(self, obs: Any, state: Any, starts: Any, greedy: bool, masks: Any) -> tuple[Any, Any]:
        logits, _, state = self._output_for(obs, state, starts, masks)
        if not greedy:
            # Adding Gumbel noise and taking the largest logit samples from the softmax.
            logits = logits + self.rng.gumbel(size=logits.shape)
        return logits.argmax(axis=1), state

    def appraise(self, obs: Any, state: Any = None) -> Appraisal | None:
        logits, values, _ = self._output_for(obs, state, None, None)
        if values is None:
            return None
        odds = np.exp(logits[0] - logits[0].max())
        return Appraisal(odds / odds.sum(), float(values[0]))

    def _output_for(self, obs: Any, state: Any, starts: Any, masks: Any) -> PolicyOutput:
        is_batch = self.is_batch(obs)
        if isinstance(obs, dict) and len(obs) > len(self._read_parts) > 0:
            obs = {key: part for key, part in obs.items() if key in self._read_parts}
        if (shapes := shapes_of(obs, is_batch)) not in self._shapes:
            refuse_tuple(obs)
            raise SettingError(
                f"This agent reads observations of shape {self._shapes[0]}, and got "
                f"{shapes or type(obs).__name__}: use the obs_mode and view that it learned."
            )
        if not is_batch:
            obs = {x: obs[x][None] for x in obs} if isinstance(obs, dict) else np.asarray(obs)[None]
        output = self.forward(obs, state, starts)
        if self._masked or masks is not None:
            logits = np.where(self.action_masks(masks), output.logits, -np.inf)
            return output._replace(logits=logits)
        return output


def shapes_of(obs: Any, is_batch: bool = False) -> Any:
    """Return the shape of one observation or of a space, or a dict with that of each part."""
    if isinstance(obs, dict | spaces.Dict):
        return {key: getattr(part, "shape", ())[is_batch:] for key, part in obs.items()}
    shape = getattr(obs, "shape", ())[is_batch:]
    # SB3 keeps a picture's channels first.
    return (*shape[1:], 3) if len(shape) == 3 and shape[0] == 3 else shape
