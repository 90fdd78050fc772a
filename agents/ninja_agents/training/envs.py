"""A run's envs: making one of an id with a user's wrappers, and the levels that each plays."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from ninja_agents.agent import spaces_of
from ninja_agents.environments import make_known
from ninja_agents.measure import RATE, Measure
from ninja_agents.trained import (
    RECURRENT,
    Env,
    Wrapper,
    has_routes,
    layers_of,
    maps_in,
    replaced_by,
    wrapped,
)
from ninja_env.engine import NO_STEP_LIMIT, LevelPool, SettingError, brief
from ninja_env.envs import (
    NO_LIMIT,
    STEP_LIMIT,
    NinjaEnv,
    Preset,
    find_preset,
    has_text_levels,
    ninja_env_of,
    overlaid,
    short_names,
    step_limit_of,
)
from ninja_env.files import fingerprint_of

if TYPE_CHECKING:
    from ninja_agents.training.config import TrainConfig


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
        return {k: ninja_env_of(self.make({})).settings[k] for k in self.former_defaults}

    @property
    def is_plain(self) -> bool:
        """Whether nothing wraps the env, so that the native vector env can run it."""
        return self.spec is None and not self.wrappers

    def make(self, settings: Mapping[str, Any], validating: bool = False) -> Env:
        """Make one env with all its wrappers. One for ``validating`` always ends."""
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
        inner = ninja_env_of(env)
        if later and not later.items() <= inner.settings.items():
            inner.configure(**later)
        if limit is not None:
            env = _limited(env, preset.step_limit(limit))
        elif preset.grows and inner.stated_limit is None:
            env = _limited(env, step_limit_of(env))
        if validating and step_limit_of(env) == NO_LIMIT:
            env = _limited(env, usual_limit)
        env = wrapped(env, self.wrappers)
        if inner.stated_limit is not None:  # The env knows of only one of several limits.
            inner.stated_limit = step_limit_of(env)
        if inner.game.pool.split != "train":
            raise SettingError(
                f"{self.reference} plays the {inner.game.pool.split} split: train on the train "
                "split, which keeps the other two unseen."
            )
        return env


def suits_routes(env: Env, algorithm: str) -> bool:
    """Whether the network that reads routes can learn an env."""
    inner = ninja_env_of(env)
    is_mlp = inner.obs_mode != "pixels" and algorithm != RECURRENT
    return is_mlp and has_routes(inner.layout) and spaces_of(env) == spaces_of(inner)


def _limited(env: Env, limit: int | None) -> Env:
    """An entry point that calls ``gym.make`` has a limit inside, which no keyword reaches."""
    inner = ninja_env_of(env)
    inner.stated_limit = limit = limit or inner.game.max_steps()
    clocks = [layer for layer in layers_of(env) if isinstance(layer, gym.wrappers.TimeLimit)]
    steps = NO_STEP_LIMIT if limit == NO_LIMIT else limit
    for clock in clocks:
        clock._max_episode_steps = steps
    return env if clocks else gym.wrappers.TimeLimit(env, steps)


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
    def level_set(self) -> Sequence[str]:
        return self.settings.get("level_set") or ()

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


class Stage(NamedTuple):
    """One stage of a curriculum, or the whole of a run without one.

    Attributes:
        training: A group for each task.
        validation: One for each task too, and then those of ``validate_on``.
    """

    training: list[EnvGroup]
    validation: list[EnvGroup]

    @property
    def measure(self) -> Measure:
        return self.validation[0].measure


def stages_of(config: TrainConfig, wrappers: Sequence[Wrapper]) -> list[Stage]:
    """Decide which levels each task trains on and validates on, at each stage."""
    factories = [replace(EnvFactory.find(each), wrappers=tuple(wrappers)) for each in config.ids]
    names = short_names([each.preset for each in factories]) if config.suite else [""]
    by_stage = [
        [_group(config, *task) for task in zip(names, factories, tasks, strict=True)]
        for tasks in config.tasks()
    ]
    every = [task for tasks in by_stage for task in tasks]
    held_out = _held_out([{*task.level_set} for task in every], config.validation_share)
    trained_on = {text for task in every for text in task.maps} - held_out
    stages = []
    for tasks in by_stage:
        training, validation, others = [], [], []
        for task in tasks:
            unseen = tuple(at for at, text in enumerate(task.level_set) if text in held_out)
            seen = tuple(at for at, text in enumerate(task.level_set) if text not in held_out)
            if task.level_set and config.validation_share and not (seen and unseen):
                raise SettingError(
                    "level_set has too few different maps to keep some for validation: add more, "
                    "use level for a single map, or validate on the training maps with "
                    "validation_share=0."
                )
            pool = LevelPool("train", task.settings["num_levels"], seen)
            training.append(task._replace(pool=pool))
            validation.append(task._replace(pool=LevelPool("validation", None, unseen)))
            others += [_varied(config, validation[-1], x, trained_on) for x in config.validate_on]
        stages.append(Stage(training, validation + others))
    return stages


def _group(config: TrainConfig, name: str, factory: EnvFactory, stated: Any) -> EnvGroup:
    """Return a group that plays the validation split, and all of any maps that it has."""
    env = factory.make(stated)
    settings = {**ninja_env_of(env).settings, STEP_LIMIT: step_limit_of(env)}
    limit = step_limit_of(factory.make(stated, validating=True))
    # Games have no other measure in common.
    measure = RATE if config.suite else Measure.of_game(factory.preset.game, limit)
    return EnvGroup(name, factory, stated, settings, LevelPool("validation", None), measure)


def _varied(config: TrainConfig, task: EnvGroup, name: str, trained_on: set[str]) -> EnvGroup:
    """Return a task's validation with one table of ``validate_on`` applied."""
    changes, game = config.validate_on[name], task.factory.preset.game
    replaced = replaced_by(game, task.stated, changes)
    stated = overlaid({k: x for k, x in task.stated.items() if k not in replaced}, changes)
    try:
        group = _group(config, f"{task.name} {name}".strip(), task.factory, stated)
    except SettingError as error:
        fix = f" For generated levels, pass validate_on=[{changes | {'level': None}}] in Python."
        is_on_maps = has_text_levels(task.stated) and not has_text_levels(changes)
        is_unused = is_on_maps and changes.keys() & {*game.level_replaces}
        raise SettingError(f"--validate-on {name}: {error}{fix if is_unused else ''}") from None
    if has_text_levels(changes) and trained_on & group.maps:
        raise SettingError(
            f"validate_on {name} has maps that the run trains on: remove them from one of the two "
            "sets."
        )
    return group._replace(pool=task.pool) if group.level_set == task.level_set else group


def _held_out(sets: Sequence[set[str]], share: float) -> set[str]:
    """Choose the maps that no stage trains on. Their content decides, so every seed agrees."""
    held_out = set[str]()
    for maps in sorted(sets, key=len):
        missing = math.ceil(share * len(maps)) - len(maps & held_out)
        # A map that a smaller set trains on must not be taken from it.
        smaller = {each for other in sets if len(other) < len(maps) for each in other}
        ranked = sorted(maps - held_out - smaller, key=lambda text: fingerprint_of(text.encode()))
        held_out.update(ranked[: max(0, missing)])
    return held_out
