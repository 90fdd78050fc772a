"""What every agent offers, and how it reaches the envs behind a wrapper or a vector env."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Prediction = tuple[NDArray[np.int64], Any]


class Appraisal(NamedTuple):
    """A trained agent's view of one moment."""

    probabilities: NDArray[np.float32]
    value: float


class Agent(ABC):
    """Something with Stable-Baselines3's ``predict``, for one env or a vector env.

    Attributes:
        privileged: Whether it reads the whole map from the env, not only the observation.
    """

    privileged = False

    def __init__(self, env: Any) -> None:
        self.env = env
        self.rng = np.random.default_rng()

    def seed(self, seed: int) -> None:
        """Make its own random choices repeatable."""
        self.rng = np.random.default_rng(seed)

    @abstractmethod
    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
    ) -> Prediction:
        """An action for an observation or one for each of a batch, and the recurrent state."""

    def appraise(self, obs: Any, state: Any = None) -> Appraisal | None:
        """What it makes of a single env's observation; ``None`` if it has no such opinion."""
        return None

    def action_masks(self) -> NDArray[np.bool_]:
        """A row of masks for each env."""
        return np.array([game.action_masks() for game in each_env(self.env, "game")], np.bool_)

    def shaped(self, actions: Any) -> NDArray[np.int64]:
        """An action for each env, as ``predict`` returns it: without a batch axis for one env."""
        array = np.asarray(actions, np.int64)
        return array.reshape(()) if isinstance(self.env, gym.Env) else array


def each_env(env: Any, attribute: str) -> list[Any]:
    """An attribute of each `NinjaEnv` behind a single env, or either library's vector env."""
    if isinstance(env, gym.Env):
        return [getattr(env.unwrapped, attribute)]
    return list(env.unwrapped.get_attr(attribute))
