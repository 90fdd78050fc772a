"""The native vector env for Stable-Baselines3."""

from __future__ import annotations

import time
from collections.abc import Sequence
from numbers import Integral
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

from ninja_env.engine import EPISODE_SEEDS, MAX_SEED, Batch, checked_seed, copy_into
from ninja_env.envs import NinjaEnv, copy_of, level_in, make_batch

TIMEOUT = "TimeLimit.truncated"
_MONITOR_DIGITS = 6
_STREAMS_PER_SEED = 2**20  # more than a vector env can have envs


class NinjaVecEnv(VecEnv):
    """Equals a `DummyVecEnv` of monitored envs step for step, only faster.

    Attributes:
        only_last_infos: Whether an ``info`` is empty until its episode ends, which saves time.
        own_seed: The one that it was made with. ``PPO(seed=...)`` gives it again.
    """

    only_last_infos = False
    own_seed: int | None = None
    _levels: list[str | None] | None = None  # Those of `set_options`, which only `reset` plays.

    def __init__(
        self, num_envs: int, max_episode_steps: int | None, /, *, workers: int = 1, **settings: Any
    ) -> None:
        self.env_batch = make_batch(num_envs, workers, max_episode_steps, **settings)
        first = self.env_batch.first
        super().__init__(self.env_batch.count, first.observation_space, first.action_space)
        self.metadata = dict(first.metadata)
        self._actions: Any = None
        self._start_time = time.time()

    @property
    def envs(self) -> list[NinjaEnv]:
        """Each game's `NinjaEnv`, for `dungeon`, `snapshot` and the like. Do not step them."""
        return self.env_batch.envs

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        if isinstance(seed, Integral) and seed == self.own_seed:
            seed = int(seed) * _STREAMS_PER_SEED % EPISODE_SEEDS
        # A bad seed or option that was kept would make every later reset fail.
        return super().seed(checked_seed(seed))

    def set_options(self, options: list[dict[Any, Any]] | dict[Any, Any] | None = None) -> None:
        listed = options if isinstance(options, list) else [options] * self.num_envs
        levels = map(level_in, self.env_batch.one_each("options", listed))
        checked = self.env_batch.first.checked_choice
        self._levels = [x if x is None else checked(x)["level"] for x in levels]

    def set_next_levels(self, levels: Any) -> None:
        """Have each env play its entry of a list in its next episode. ``None`` changes nothing."""
        self.env_batch.set_next_levels(levels)

    def reset(self) -> VecEnvObs:
        self.env_batch.reset([seed and seed & MAX_SEED for seed in self._seeds], None, self._levels)
        self._levels = None
        self._reset_seeds()
        self.reset_infos = self.env_batch.infos(range(self.num_envs))
        observations: VecEnvObs = self.env_batch.observe()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        env_batch, batch = self.env_batch, self.env_batch.batch
        ended = env_batch.step(self._actions)
        rewards = copy_of(batch.rewards, np.float64).astype(np.float32)
        dones = copy_of(batch.terminated, np.bool_) | copy_of(batch.truncated, np.bool_)
        infos = self._last_infos(ended) if self.only_last_infos else env_batch.step_infos(TIMEOUT)
        if ended:
            seconds = round(time.time() - self._start_time, _MONITOR_DIGITS)
            for slot in ended:
                total = round(batch.returns[slot], _MONITOR_DIGITS)
                infos[slot]["episode"] = {"r": total, "l": batch.lengths[slot], "t": seconds}
            for slot, obs in zip(ended, env_batch.restart(ended), strict=True):
                infos[slot]["terminal_observation"] = obs
            for slot, info in zip(ended, env_batch.infos(ended), strict=True):
                self.reset_infos[slot] = info
        return env_batch.observe(), rewards, dones, infos

    def configure(self, **rules: Any) -> None:
        """Change the rules, ``rewards`` or ``max_episode_steps`` from each game's next reset on."""
        self.env_batch.configure(rules)

    def masks(self) -> Any:
        """A row of action masks for each env."""
        return self.env_batch.masks()

    @property
    def state(self) -> Batch:
        """What `restore` takes a copy of."""
        return self.env_batch.batch

    def restore(self, saved: Batch) -> None:
        """Go on from a copy of the batch of an env like this one."""
        self.reset()
        ours, theirs = self.env_batch.batch.__getstate__(), saved.__getstate__()
        for game, other in zip(ours["_games"], theirs.pop("_games"), strict=True):
            copy_into(other, game)
        own = ("games", "buffer", "_prefetcher")  # Each step fills the last two anew.
        self.env_batch.batch.__setstate__({k: x for k, x in theirs.items() if k not in own})

    def close(self) -> None:
        self.env_batch.close()

    def render(self, mode: str | None = None) -> Any:
        """All the frames as one picture. In human mode the window shows the first env."""
        if self.render_mode == "human" and mode in (None, "human"):
            return self.envs[0].render()
        return super().render(mode)

    def get_images(self) -> Sequence[Any]:
        return (
            self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs
        )

    def has_attr(self, attr_name: str) -> bool:
        # The inherited method would fetch the attribute from every worker.
        return all(self.env_batch.each(hasattr, range(self.num_envs), [attr_name] * self.num_envs))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self.env_batch.get_attr(attr_name, self._chosen(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        slots = self._chosen(indices)
        self.env_batch.set_attr(attr_name, slots, [value] * len(slots))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        slots = self._chosen(indices)
        return self.env_batch.each(
            lambda env, name: getattr(env, name)(*args, **kwargs), slots, [method_name] * len(slots)
        )

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        # It reports each episode's return, length and time just as a Monitor would.
        return [wrapper_class is Monitor for _ in self._chosen(indices)]

    def _last_infos(self, ended: list[int]) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for slot, info in zip(ended, self.env_batch.infos(ended), strict=True):
            infos[slot] = {**info, TIMEOUT: not self.env_batch.batch.terminated[slot]}
        return infos

    def _chosen(self, indices: VecEnvIndices) -> list[int]:
        slots = range(self.num_envs)  # It reads a negative index as a list would.
        return [slots[index] for index in self._get_indices(indices)]
