"""How good a policy is on the validation split. The test split never picks a model."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

from ninja_agents.trained.sources import WeightsSource
from ninja_agents.trained.weights import Weights
from ninja_agents.training.config import TrainConfig
from ninja_env.envs.registry import find_preset


class Validation:
    """Plays the split's first seeds side by side, each time with the same dice."""

    def __init__(self, config: TrainConfig) -> None:
        preset = find_preset(config.env)
        settings: dict[str, Any] = {**config.settings, "split": "validation", "num_levels": None}
        if settings.get("max_episode_steps") in (None, -1):  # Each episode has to end.
            settings["max_episode_steps"] = preset.max_episode_steps
        self._env = gym.make_vec(preset.id, config.validation_episodes, **settings)

    def win_rate(self, weights: Weights) -> float:
        """The fraction of the episodes that a policy wins with sampled actions."""
        env = self._env
        agent = WeightsSource(name="The policy", weights=weights).build(env)
        agent.seed(0)
        obs, _ = env.reset(seed=0)
        playing = np.ones(env.num_envs, np.bool_)
        wins, state = 0, None
        while playing.any():
            actions, state = agent.predict(obs, state)
            obs, _, terminated, truncated, infos = env.step(actions)
            wins += int((infos["is_success"] & playing).sum())
            playing &= ~(terminated | truncated)
        return wins / env.num_envs
