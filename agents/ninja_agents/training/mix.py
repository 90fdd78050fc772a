"""The native vector envs of a suite's tasks, as one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from ninja_agents.agent import joined
from ninja_agents.vec_env import NinjaVecEnv


class MixedVecEnv(VecEnv):
    """Steps some envs with the same spaces, each in its own compiled loop."""

    only_last_infos = False

    def __init__(self, parts: Sequence[NinjaVecEnv]) -> None:
        self._parts = parts
        bounds = [0, *accumulate(part.num_envs for part in parts)]
        self._slices = [slice(*pair) for pair in pairwise(bounds)]
        self._places = [(part, at) for part in parts for at in range(part.num_envs)]
        super().__init__(bounds[-1], parts[0].observation_space, parts[0].action_space)

    @property
    def envs(self) -> list[Any]:
        return [env for part in self._parts for env in part.envs]

    @property
    def state(self) -> list[Any]:
        return [part.state for part in self._parts]

    def restore(self, saved: Sequence[Any]) -> None:
        for part, state in zip(self._parts, saved, strict=True):
            part.restore(state)

    def masks(self) -> Any:
        return np.concatenate([part.masks() for part in self._parts])

    def reset(self) -> Any:
        for part, own in zip(self._parts, self._slices, strict=True):
            if self._seeds[own.start] is not None:
                part.seed(self._seeds[own.start])
        self._reset_seeds()
        return joined([part.reset() for part in self._parts])

    def step_async(self, actions: Any) -> None:
        for part, own in zip(self._parts, self._slices, strict=True):
            part.only_last_infos = self.only_last_infos
            part.step_async(actions[own])

    def step_wait(self) -> Any:
        *arrays, infos = zip(*(part.step_wait() for part in self._parts), strict=True)
        return *map(joined, arrays), [info for each in infos for info in each]

    def close(self) -> None:
        for part in self._parts:
            part.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [part.get_attr(attr_name, at)[0] for part, at in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for part, at in self._chosen(indices):
            part.set_attr(attr_name, value, at)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        chosen = self._chosen(indices)
        return [x.env_method(method_name, *args, indices=at, **kwargs)[0] for x, at in chosen]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [part.env_is_wrapped(wrapper_class, at)[0] for part, at in self._chosen(indices)]

    def _chosen(self, indices: VecEnvIndices) -> list[tuple[NinjaVecEnv, int]]:
        return [self._places[index] for index in self._get_indices(indices)]
