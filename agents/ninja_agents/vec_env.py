"""The native vector env for Stable-Baselines3."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

from ninja_env.envs import EnvBatch, NinjaEnv, copy_of, refuse_options

_MONITOR_DIGITS = 6


class NinjaVecEnv(VecEnv):
    """Equals a `DummyVecEnv` of monitored envs step for step, only faster.

    Attributes:
        envs: Each game's `NinjaEnv`, for `dungeon`, `snapshot` and the like. Do not step them.
    """

    def __init__(self, num_envs: int, max_episode_steps: int | None, /, **settings: Any) -> None:
        self.env_batch = EnvBatch(num_envs, max_episode_steps, **settings)
        self.envs = self.env_batch.envs
        first = self.envs[0]
        super().__init__(len(self.envs), first.observation_space, first.action_space)
        self.metadata = dict(first.metadata)
        self._actions: Any = None

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        # A bad seed or option that was kept would make every later reset fail.
        return super().seed(self.env_batch.seeds_from(seed)[0])

    def set_options(self, options: list[dict[Any, Any]] | dict[Any, Any] | None = None) -> None:
        for each in options if isinstance(options, list) else [options]:
            refuse_options(each)

    def reset(self) -> VecEnvObs:
        self.env_batch.reset(self._seeds)
        self._reset_seeds()
        self.reset_infos = [env.game.info() for env in self.envs]
        observations: VecEnvObs = self.env_batch.observe()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        env_batch, batch = self.env_batch, self.env_batch.batch
        ended = env_batch.step(self._actions)
        rewards = copy_of(batch.rewards, np.float64).astype(np.float32)
        dones = copy_of(batch.terminated, np.bool_) | copy_of(batch.truncated, np.bool_)
        infos = batch.infos("TimeLimit.truncated")
        if ended:
            for slot in ended:
                total = round(batch.returns[slot], _MONITOR_DIGITS)
                infos[slot]["episode"] = {"r": total, "l": batch.lengths[slot]}
            for slot, obs in zip(ended, env_batch.restart(ended), strict=True):
                infos[slot]["terminal_observation"] = obs
                self.reset_infos[slot] = self.envs[slot].game.info()
        return env_batch.observe(), rewards, dones, infos

    def configure(self, **rules: Any) -> None:
        """Change every game's rules from its next reset on."""
        self.env_batch.configure(rules)

    def close(self) -> None:
        self.env_batch.close()

    def render(self, mode: str | None = None) -> Any:
        """All the frames as one picture. In human mode the window shows the first env."""
        if self.render_mode == "human" and mode in (None, "human"):
            return self.envs[0].render()
        return super().render(mode)

    def get_images(self) -> Sequence[Any]:
        return [env.render() if self.render_mode == "rgb_array" else None for env in self.envs]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(env, attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for env in self._chosen(indices):
            setattr(env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        # It reports each episode's return and length just as a Monitor would.
        return [wrapper_class is Monitor for _ in self._chosen(indices)]

    def _chosen(self, indices: VecEnvIndices) -> list[NinjaEnv]:
        return [self.envs[index] for index in self._get_indices(indices)]
