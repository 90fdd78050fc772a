"""What every agent offers, and how it reaches the envs behind a wrapper or a vector env."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import SettingError, brief
from ninja_env.envs import masks_of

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
        """Its action probabilities and value for one observation, or ``None`` if it has none."""
        return None

    def action_masks(self) -> NDArray[np.bool_]:
        """A row of masks for each env."""
        return masks_of(each_env(self.env, "game"))

    def is_batch(self, obs: Any) -> bool:
        """A single env's observation can come as a batch too, as in SB3's ``evaluate_policy``."""
        key, axes = self._single_shape
        return bool(getattr(obs[key] if isinstance(obs, dict) and key else obs, "ndim", 0) > axes)

    @cached_property
    def _single_shape(self) -> tuple[str | None, int]:
        """One part of an observation, and its axes outside a batch. A vector env has no outside."""
        if not isinstance(self.env, gym.Env):
            return None, -1
        space: Any = self.env.observation_space
        key = next(iter(space)) if isinstance(space, gym.spaces.Dict) else None
        return key, len((space if key is None else space[key]).shape or ())

    def shaped(self, actions: Any, obs: Any) -> NDArray[np.int64]:
        """Actions as ``predict`` returns them: with a batch axis only if ``obs`` has one."""
        array = np.asarray(actions, np.int64)
        return array if self.is_batch(obs) else array.reshape(())


def each_env(env: Any, attribute: str) -> list[Any]:
    """An attribute of each `NinjaEnv` behind a single env, or either library's vector env."""
    if isinstance(env, gym.Env):
        return [getattr(env.unwrapped, attribute)]
    if not hasattr(env, "unwrapped"):
        raise SettingError(f"env={brief(env)}: pass an env, such as gym.make returns.")
    return list(env.unwrapped.get_attr(attribute))


def spaces_of(env: Any) -> tuple[Any, Any]:
    """The spaces of one observation and one action, outside any wrappers."""
    if isinstance(env, gym.vector.VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space
