"""Making a run's envs: of an id that is ours or built on ours, with a user's wrappers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from ninja_agents.environments import make_known, make_vec_env
from ninja_agents.measure import Measure
from ninja_agents.trained import Env, Wrapper, layers_of, maps_in, wrapped
from ninja_env import SettingError
from ninja_env.engine import NO_STEP_LIMIT, LevelPool, brief
from ninja_env.envs import (
    NO_LIMIT,
    STEP_LIMIT,
    NinjaEnv,
    Preset,
    find_preset,
    ninja_env_of,
    step_limit_of,
)

_MOST_RESETS = 1000


@dataclass(frozen=True)
class EnvFactory:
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
    def find(cls, env_id: str) -> EnvFactory:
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

    def register(self) -> None:
        """Make the id known in a worker."""
        make_known(self.preset)
        if self.spec is not None:
            gym.registry.setdefault(self.spec.id, self.spec)

    @property
    def former_defaults(self) -> dict[str, Any]:
        """As the preset's, without those that an id of ``gym.register`` states itself."""
        stated = self.spec.kwargs if self.spec else {}
        return {k: x for k, x in self.preset.former_defaults.items() if k not in stated}

    @property
    def changed_defaults(self) -> dict[str, Any]:
        """Today's values of the `former_defaults`."""
        return {k: ninja_env_of(self.make_unwrapped({})).settings[k] for k in self.former_defaults}

    @property
    def is_plain(self) -> bool:
        """Whether nothing wraps the env, so that the native vector env can run it."""
        return self.spec is None and not self.wrappers

    def make_unwrapped(self, settings: Mapping[str, Any], validating: bool = False) -> Env:
        """Make one env without the user's ``wrappers``."""
        preset, keywords = self.preset, dict(settings)
        limit = keywords.pop(STEP_LIMIT, None)
        # A worker's registry lacks the ids of the user's script.
        maker, usual_limit = partial(NinjaEnv, preset), preset.fixed_limit
        spec = self.spec or EnvSpec(preset.id, maker, max_episode_steps=usual_limit)
        # Every run states these, but a user's entry point may take no keywords.
        later = {k: keywords.pop(k) for k in self.former_defaults if self.spec and k in keywords}
        try:
            env = gym.make(spec, disable_env_checker=True, **keywords)
        except TypeError as error:
            if self.spec is None or not keywords:
                raise
            raise SettingError(
                f"{self.reference} does not take {', '.join(keywords)} ({error}): leave that out, "
                "or let its entry point pass it on to gym.make."
            ) from None
        if later and not later.items() <= ninja_env_of(env).settings.items():
            ninja_env_of(env).configure(**later)
        if limit is not None:
            env = _limited(env, preset.step_limit(limit))
        elif preset.grows and ninja_env_of(env).stated_limit is None:
            env = _limited(env, step_limit_of(env))
        if validating and step_limit_of(env) == NO_LIMIT:
            env = _limited(env, usual_limit)
        return env

    def make(self, settings: Mapping[str, Any], validating: bool = False) -> Env:
        """Make one env with all its wrappers. One for ``validating`` always ends."""
        env = wrapped(self.make_unwrapped(settings, validating), self.wrappers)
        inner = ninja_env_of(env)
        if inner.stated_limit is not None:  # The env knows of only one of several limits.
            inner.stated_limit = step_limit_of(env)
        if inner.game.pool.split != "train":
            raise SettingError(
                f"{self.reference} plays the {inner.game.pool.split} split: train on the train "
                "split, which keeps the other two unseen."
            )
        return env


class EnvGroup(NamedTuple):
    """Envs of one id and the same keywords, which a run trains on or validates on.

    Attributes:
        name: That of its curve. It is empty for the only task of a run.
        stated: The keywords that the run states.
        settings: All the keywords of an env.
    """

    name: str
    factory: EnvFactory
    stated: dict[str, Any]
    settings: dict[str, Any]
    pool: LevelPool
    measure: Measure

    @property
    def maps(self) -> set[str]:
        """The texts of the maps that it plays, if it does not generate its levels."""
        maps = maps_in(self.settings)
        return {maps[at] for at in self.pool.maps or range(len(maps))}

    def make(self, validating: bool = False) -> Env:
        """Make one env with all its wrappers, which plays only the group's levels."""
        env = self.factory.make(self.stated, validating)
        ninja_env_of(env).game.pool = self.pool  # An entry point may not take ``split``.
        return env


def make_many(groups: Sequence[EnvGroup], slots: range, validating: bool = False) -> Any:
    """Make an SB3 vector env for some of a run's ``slots``, which are dealt out to the groups."""
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv

    from ninja_agents.training.mix import MixedVecEnv

    class GameMonitor(Monitor[Any, Any]):
        """Reports the return that the game paid, without what a wrapper has added."""

        def step(self, action: Any) -> Any:
            *results, info = super().step(action)
            if "episode" in info:
                info["episode"]["r"] = sum(ninja_env_of(self).reward_totals.values())
            return *results, info

    def wrapped_env(group: EnvGroup) -> Any:
        env = group.make(validating)
        return _Validating(env) if validating else GameMonitor(env)

    def native(group: EnvGroup, count: int) -> Any:
        keywords = {**group.stated, STEP_LIMIT: step_limit_of(group.make(validating))}
        envs = make_vec_env(group.factory.preset, count, **keywords)  # type: ignore[arg-type]
        for env in envs.envs:
            env.game.pool = group.pool
        return envs

    places = sorted(slot % len(groups) for slot in slots)
    if not groups[0].factory.is_plain:
        return DummyVecEnv([partial(wrapped_env, groups[at]) for at in places])
    parts = [native(groups[at], count) for at, count in Counter(places).items()]
    return MixedVecEnv(parts) if len(parts) > 1 else parts[0]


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


def _limited(env: Env, limit: int | None) -> Env:
    """An entry point that calls ``gym.make`` has a limit inside, which no keyword reaches."""
    inner = ninja_env_of(env)
    inner.stated_limit = limit = limit or inner.game.max_steps()
    if not _clocks(env):
        env = gym.wrappers.TimeLimit(env, NO_STEP_LIMIT)
    for clock in _clocks(env):
        clock._max_episode_steps = NO_STEP_LIMIT if limit == NO_LIMIT else limit
    return env


def _clocks(env: Env) -> list[Any]:
    return [layer for layer in layers_of(env) if isinstance(layer, gym.wrappers.TimeLimit)]
