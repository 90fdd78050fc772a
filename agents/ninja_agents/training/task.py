"""What a run trains on: an id that is ours or built on ours, and a user's wrappers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from ninja_agents.environments import make_vec_env
from ninja_env import SettingError
from ninja_env.engine import NO_STEP_LIMIT, LevelPool, brief
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, NinjaEnv, Preset, find_preset, ninja_env_of

Wrapper = Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]]


@dataclass(frozen=True)
class Task:
    """Makes a run's envs, in any process.

    Attributes:
        reference: The id, by which another process can find it.
        preset: The id of ours, or of `register_game`, that it is built on.
        spec: Its entry in Gymnasium's registry, if it was made with ``gym.register``.
    """

    reference: str
    preset: Preset
    spec: EnvSpec | None = None
    wrappers: tuple[Wrapper, ...] = ()

    @classmethod
    def find(cls, env_id: str) -> Task:
        """Look up an id, importing the module of ``module:Id`` if need be."""
        try:
            preset = find_preset(env_id)
        except SettingError:
            spec = gym.registry.get(str(env_id).rpartition(":")[2])
            if spec is None:
                raise
        else:
            return cls(preset.reference, preset)
        inner = gym.make(spec, disable_env_checker=True).unwrapped
        if not isinstance(inner, NinjaEnv):
            raise SettingError(
                f"env={brief(env_id)} is not built on a game of ninja-env: use an id from "
                "`ninja-env list`, or one that wraps such an id."
            )
        return cls(env_id, inner.preset, spec)

    def wrapped_in(self, wrappers: Sequence[Wrapper]) -> Task:
        """Return this task with wrappers round each env, innermost first."""
        return replace(self, wrappers=tuple(wrappers))

    @property
    def is_plain(self) -> bool:
        """Whether nothing wraps the env, so that the native vector env can run it."""
        return self.spec is None and not self.wrappers

    def make(self, settings: Mapping[str, Any], validating: bool = False) -> gym.Env[Any, Any]:
        """Make one env with all its wrappers."""
        preset, keywords = self.preset, dict(settings)
        limit = keywords.pop(STEP_LIMIT, None)
        # A worker's registry lacks the ids of the user's script.
        maker, usual_limit = partial(NinjaEnv, preset), preset.max_episode_steps
        spec = self.spec or EnvSpec(preset.id, maker, max_episode_steps=usual_limit)
        try:
            env = gym.make(spec, disable_env_checker=True, **keywords)
        except TypeError as error:
            if self.spec is None or not keywords:
                raise
            raise SettingError(
                f"{self.reference} does not take {', '.join(keywords)} ({error}): leave that out, "
                "or let its entry point pass it on to gym.make."
            ) from None
        if limit is not None:
            env = _limited(env, preset.step_limit(limit))
        if validating and step_limit_of(env) == NO_LIMIT:
            env = _limited(env, usual_limit)
        for wrapper in self.wrappers:
            env = wrapper(env)
            if not isinstance(env, gym.Env):
                raise SettingError(f"The wrapper {brief(wrapper)} must return a Gymnasium env.")
        inner = ninja_env_of(env)
        game = inner.game
        if inner.stated_limit is not None:  # The env knows of only one of several limits.
            inner.stated_limit = step_limit_of(env)
        if validating:  # An entry point may not take the keyword ``split``.
            game.pool = LevelPool("validation")
        elif game.pool.split != "train":
            raise SettingError(
                f"{self.reference} plays the {game.pool.split} split: train on the train split, "
                "which keeps the other two unseen."
            )
        return env

    def make_many(self, count: int, settings: Mapping[str, Any], validating: bool = False) -> Any:
        """Make an SB3 vector env. One for ``validating`` plays that split, and always ends."""
        from stable_baselines3.common.monitor import Monitor
        from stable_baselines3.common.vec_env import DummyVecEnv

        if not self.is_plain:
            return DummyVecEnv([lambda: Monitor(self.make(settings, validating))] * count)
        if validating:
            limit = step_limit_of(self.make(settings, validating))
            settings = {**settings, "split": "validation", "num_levels": None, STEP_LIMIT: limit}
        return make_vec_env(self.preset, count, **settings)  # type: ignore[arg-type]


def step_limit_of(env: gym.Env[Any, Any]) -> int:
    """Return the step at which an env or its wrappers end an episode, or `NO_LIMIT`."""
    inner = ninja_env_of(env)
    own = inner.game.max_steps() if inner.stated_limit is None else NO_STEP_LIMIT
    limit = min([own, *(clock._max_episode_steps for clock in _clocks(env))])
    return NO_LIMIT if limit == NO_STEP_LIMIT else limit


def _limited(env: gym.Env[Any, Any], limit: int | None) -> gym.Env[Any, Any]:
    """An entry point that calls ``gym.make`` has a limit inside, which no keyword reaches."""
    inner = ninja_env_of(env)
    inner.stated_limit = limit = limit or inner.game.max_steps()
    if not any(_clocks(env)):
        env = gym.wrappers.TimeLimit(env, NO_STEP_LIMIT)
    for clock in _clocks(env):
        clock._max_episode_steps = NO_STEP_LIMIT if limit == NO_LIMIT else limit
    return env


def _clocks(env: gym.Env[Any, Any]) -> Iterator[Any]:
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.wrappers.TimeLimit):
            yield env
        env = env.env
