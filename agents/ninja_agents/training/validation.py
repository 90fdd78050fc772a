"""Measuring a policy on the validation split, so that the test split never picks a model."""

from __future__ import annotations

from collections import Counter
from typing import Any

import gymnasium as gym
import numpy as np

from ninja_agents.trained import Weights, WeightsSource
from ninja_agents.training.config import TrainConfig
from ninja_env.engine import ACHIEVEMENT_PREFIX
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, find_preset


class Validation:
    """Plays the first seeds of the split in a vector env. Every validation uses the same seeds."""

    def __init__(self, config: TrainConfig) -> None:
        preset = find_preset(config.env)
        settings: dict[str, Any] = {**config.settings, "split": "validation", "num_levels": None}
        if preset.step_limit(settings.get(STEP_LIMIT)) == NO_LIMIT:
            # Every episode has to end.
            settings[STEP_LIMIT] = preset.max_episode_steps
        self._env = gym.make_vec(preset.id, config.validation_episodes, **settings)

    def metrics(self, weights: Weights) -> dict[str, float]:
        """Return the ``win_rate`` with sampled actions, and the mean of each of the game's scores.

        All the achievements are added up into one score.
        """
        env: Any = self._env
        agent = WeightsSource(name="The policy", weights=weights).build(env)
        agent.seed(0)
        obs, _ = env.reset(seed=0)
        playing = np.ones(env.num_envs, np.bool_)
        totals, state = dict.fromkeys(("is_success", *env.envs[0].game.score_names), 0), None
        while playing.any():
            actions, state = agent.predict(obs, state)
            obs, _, terminated, truncated, infos = env.step(actions)
            ending = playing & (terminated | truncated)
            if ending.any():
                for name in totals:
                    totals[name] += int(infos[name][ending].sum())
                playing &= ~ending
        counts = Counter({"win_rate": totals.pop("is_success")})
        for name, total in totals.items():
            counts["achievements" if name.startswith(ACHIEVEMENT_PREFIX) else name] += total
        return {name: count / env.num_envs for name, count in counts.items()}
