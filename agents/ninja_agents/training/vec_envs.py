"""A run's vector envs for SB3. Like a `NinjaVecEnv`, each has a ``state`` to ``restore``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from ninja_agents.agent import joined
from ninja_agents.trained import Env, Statistics, changes_in, digests_of, layers_of, statistics_of
from ninja_agents.training.envs import EnvGroup
from ninja_agents.vec_env import NinjaVecEnv
from ninja_env.engine import SettingError, copy_into
from ninja_env.envs import STEP_LIMIT, ninja_env_of, step_limit_of

_MOST_RESETS = 1000


def make_many(groups: Sequence[EnvGroup], slots: range, validating: bool = False) -> Any:
    """Make a vector env for some of a run's ``slots``, which are dealt out to the groups."""
    places = sorted(slot % len(groups) for slot in slots)
    if not groups[0].factory.is_plain:
        return WrappedVecEnv([partial(_wrapped, groups[at], validating) for at in places])
    parts = [_native(groups[at], count, validating) for at, count in Counter(places).items()]
    return MixedVecEnv(parts) if len(parts) > 1 else parts[0]


def _wrapped(group: EnvGroup, validating: bool) -> Env:
    return (_Validating if validating else GameMonitor)(group.make(validating))


def _native(group: EnvGroup, count: int, validating: bool) -> NinjaVecEnv:
    keywords = {name: value for name, value in group.stated.items() if name != STEP_LIMIT}
    limit = step_limit_of(group.make(validating))
    envs = NinjaVecEnv(count, limit, preset=group.factory.preset, **keywords)
    for env in envs.envs:
        env.game.pool = group.pool
    return envs


class MixedVecEnv(DummyVecEnv):
    """Steps the native vector envs of a suite's tasks, each in its own compiled loop."""

    only_last_infos = False

    def __init__(self, parts: Sequence[NinjaVecEnv]) -> None:
        super().__init__([partial(ninja_env_of, env) for part in parts for env in part.envs])
        self._parts = parts
        self._starts = np.cumsum([0, *(part.num_envs for part in parts[:-1])])

    @property
    def state(self) -> list[Any]:
        return [part.state for part in self._parts]

    def restore(self, saved: Sequence[Any]) -> None:
        for part, state in zip(self._parts, saved, strict=True):
            part.restore(state)

    def masks(self) -> Any:
        return np.concatenate([part.masks() for part in self._parts])

    def reset(self) -> Any:
        for part, start in zip(self._parts, self._starts, strict=True):
            if self._seeds[start] is not None:
                part.seed(self._seeds[start])
        self._reset_seeds()
        return joined([part.reset() for part in self._parts])

    def step_wait(self) -> Any:
        for part, start in zip(self._parts, self._starts, strict=True):
            part.only_last_infos = self.only_last_infos
            part.step_async(self.actions[start : start + part.num_envs])
        *arrays, infos = zip(*(part.step_wait() for part in self._parts), strict=True)
        return *map(joined, arrays), [info for each in infos for info in each]


class WrappedVecEnv(DummyVecEnv):
    """Steps envs with a user's wrappers, one by one."""

    def __init__(self, makers: list[Callable[[], Env]]) -> None:
        super().__init__(makers)
        self._initial = [*map(digests_of, layers_of(self.envs[0]))]

    @property
    def statistics(self) -> Statistics:
        """What the wrappers have gathered. Each env has its own, and the first's stand for all."""
        return statistics_of(self.envs[0], self._initial)

    @property
    def state(self) -> list[Any]:
        inners = map(ninja_env_of, self.envs)
        changes = ([*map(changes_in, layers_of(env), self._initial)] for env in self.envs)
        return [(x.game, x.np_random, its) for x, its in zip(inners, changes, strict=True)]

    def restore(self, saved: Sequence[Any]) -> None:
        """The wrappers stay those that the user has given now, with the state of the old ones."""
        for env, (game, rng, changes) in zip(self.envs, saved, strict=True):
            copy_into(game, ninja_env_of(env).game)
            env.unwrapped.np_random = rng
            for layer, changed in zip(layers_of(env), changes, strict=True):
                vars(layer).update(changed)


class GameMonitor(Monitor[Any, Any]):
    """Reports the return that the game paid, without what a wrapper has added."""

    def step(self, action: Any) -> Any:
        *results, info = super().step(action)
        if "episode" in info:
            info["episode"]["r"] = sum(ninja_env_of(self).reward_totals.values())
        return *results, info


class _Validating(gym.Wrapper[Any, Any, Any, Any]):
    """As in `evaluate`, a wrapper can neither choose an episode nor end it before the game does."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        game = ninja_env_of(env).game
        self._rules = game.next_rules, game.ledger.next_table

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        inner, tries, asked = ninja_env_of(self), iter(range(_MOST_RESETS)), seed

        def reset_as_asked(*, seed: Any = None, options: Any = None) -> Any:
            if next(tries, None) is None:
                raise SettingError(
                    "A wrapper resets until it likes the level, but validation's levels are "
                    "fixed: choose those of training with Hooks.next_levels."
                )
            inner.game.configure(*self._rules)
            inner.game.next_level_keywords = None
            return type(inner).reset(inner, seed=asked)

        vars(inner)["reset"] = reset_as_asked  # An id's own wrappers are inside any that we add.
        try:
            return self.env.reset(seed=seed)
        finally:
            del vars(inner)["reset"]

    def step(self, action: Any) -> Any:
        obs, reward, _, _, info = self.env.step(action)
        self.set_wrapper_attr("needs_reset", False)  # SB3's Monitor would refuse to go on.
        game = ninja_env_of(self).game
        return obs, reward, game.over, game.steps >= self._limit, info

    @cached_property
    def _limit(self) -> int:
        return step_limit_of(self)
