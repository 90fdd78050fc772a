"""The agent that acts at random."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Prediction


class RandomAgent(Agent):
    """Picks uniformly among the unmasked actions, even when asked to be deterministic."""

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        masks = self.action_masks(action_masks)
        return self.shaped((masks + self.rng.random(masks.shape)).argmax(axis=1), obs), None
