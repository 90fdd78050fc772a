"""All that a process needs to build a run's model and envs, checked before anything is made."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from ninja_agents.agent import spaces_of
from ninja_agents.measure import RATE, Measure
from ninja_agents.trained import (
    MASKABLE,
    MAX_WEIGHTS_BYTES,
    OWN,
    PLAIN,
    RECURRENT,
    SYMMETRIC,
    Call,
    Env,
    Network,
    OwnCode,
    Wrapper,
    Wrapping,
    needed_in,
    record_wrappings,
    replaced_by,
    wrapped,
)
from ninja_agents.training.config import TrainConfig
from ninja_agents.training.envs import EnvFactory, EnvGroup
from ninja_agents.training.hardware import is_cpu, with_hardware
from ninja_agents.training.hooks import Hooks, overridden_by
from ninja_env import SettingError
from ninja_env.engine import LevelPool, brief
from ninja_env.envs import (
    SPACES_OF,
    STEP_LIMIT,
    Preset,
    find_suite,
    has_text_levels,
    ninja_env_of,
    overlaid,
    short_names,
    step_limit_of,
)
from ninja_env.files import fingerprint_of

_FLOAT_BYTES = 4
_COPIES_OF_WEIGHTS = 8  # Adam's two averages, the gradient, the checkpoint and scratch space
_COPIES_OF_ROLLOUT = 2  # It is joined into one array.
_READ_SHARE = 0.6  # A network has a row of weights for about this much of an observation.
_BYTES_A_CELL = 25  # A game's grid and its searches
_GIGABYTE = 10**9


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


@dataclass(frozen=True)
class RunPlan:
    """A configuration with its hardware chosen, the user's own code, and what follows from them.

    Attributes:
        presets: What `presets_in` gives.
        hooks: What `overridden_by` gives.
    """

    config: TrainConfig
    factory: EnvFactory
    network: Network
    extractor: Callable[..., Any] | None
    own_code: OwnCode
    stages: list[Stage]
    presets: list[Preset]
    hooks: frozenset[str]

    @classmethod
    def of(
        cls,
        config: TrainConfig,
        extractor: Callable[..., Any] | None = None,
        wrappers: Sequence[Wrapper] = (),
        callbacks: Sequence[Call] = (),
        earlier: Network | None = None,
        hooks: Hooks | None = None,
    ) -> RunPlan:
        """Check every stage on one env. The network reads its inputs as an ``earlier`` one did."""
        if not isinstance(wrappers, Sequence) or not all(map(callable, wrappers)):
            raise SettingError(f"wrappers={brief(wrappers)}: list classes or functions of an env.")
        if extractor is not None and (not callable(extractor) or hasattr(extractor, "_modules")):
            raise SettingError(
                f"features_extractor={brief(extractor)}: pass its class, or a function that makes "
                "one from the observation space."
            )
        if "next_levels" in (used := overridden_by(hooks)) and config.suite:
            raise SettingError("next_levels() chooses the levels of one id: train without a suite.")
        stages = _stages(config, wrappers)
        factory = stages[0].training[0].factory
        envs = _alike([group for stage in stages for part in stage for group in part])
        env, inner = envs[0], ninja_env_of(envs[0])
        if not isinstance(env.action_space, gym.spaces.Discrete):
            raise SettingError(f"The env's actions are {env.action_space}: use a Discrete space.")
        layout = inner.layout
        if earlier is not None and not layout.differences(earlier.layout):
            layout = replace(earlier.layout, hide=layout.hide, spaces_of=layout.spaces_of)
        if extractor is not None or spaces_of(env) != spaces_of(inner):
            kind = OWN
        elif earlier is not None and earlier.kind == PLAIN:
            kind = PLAIN
        else:
            # An LSTM's memory would lose its meaning whenever the symmetry changed.
            is_mlp = inner.obs_mode != "pixels" and config.algorithm != RECURRENT
            kind = SYMMETRIC if is_mlp and layout.mirrored else PLAIN
        network = Network(config.algorithm, inner.obs_mode, layout, config.hidden, kind)
        # The usual MLP has a sparse first layer, which is made for a CPU.
        suits_gpu = network.sees_pixels or extractor is not None
        config = with_hardware(config, suits_gpu, bool(callbacks) or hooks is not None)
        described = None if extractor is None else Call.of(extractor)
        own_code = OwnCode(
            wrappings_of(factory, config),
            described,
            [*callbacks],
            None if hooks is None else Call.of(hooks),
        )
        plan = cls(config, factory, network, extractor, own_code, stages, presets_in(config), used)
        for each in envs[-len(stages[-1].validation) :]:
            _require_memory(config, each, plan.is_sparse)
        masks = envs[-1].get_wrapper_attr("action_masks")()
        if config.algorithm == MASKABLE and len(masks) != env.action_space.n:
            raise SettingError(
                f"The env has {env.action_space.n} actions and {len(masks)} masks: give your "
                "wrapper a method action_masks(), or use algorithm=ppo."
            )
        return plan

    @property
    def unseen_maps(self) -> set[str]:
        """The maps that only validation plays."""
        trained_on = {x for stage in self.stages for group in stage.training for x in group.maps}
        validated = {x for stage in self.stages for group in stage.validation for x in group.maps}
        return validated - trained_on

    @property
    def is_sparse(self) -> bool:
        """Whether the network reads planes that are sure to hold only 0 and 1, on a CPU."""
        is_ours = self.factory.is_plain and self.network.kind != OWN
        return is_ours and not self.network.sees_pixels and is_cpu(self.config.device)


def wrappings_of(factory: EnvFactory, config: TrainConfig) -> list[Wrapping]:
    """Describe the wrappers of the id, and then the user's."""
    if factory.is_plain:
        return []
    settings = config.tasks()[0][config.env]
    needed = needed_in(factory.make(settings))
    env, wrappings = record_wrappings(partial(factory.make_unwrapped, settings), None, needed)
    for wrapper in factory.wrappers:
        env, added = record_wrappings(partial(wrapped, env, [wrapper]), wrapper, needed)
        wrappings += added
    return wrappings


def presets_in(config: TrainConfig) -> list[Preset]:
    """Return those of a run's suite and ``spaces_of``, which its other processes must know."""
    listed = config.suite, config.settings.get(SPACES_OF)
    return [preset for ids in listed if ids for preset in find_suite(ids)]


def _stages(config: TrainConfig, wrappers: Sequence[Wrapper]) -> list[Stage]:
    def group(name: str, factory: EnvFactory, stated: dict[str, Any], split: str) -> EnvGroup:
        env = factory.make(stated)
        settings = {**ninja_env_of(env).settings, STEP_LIMIT: step_limit_of(env)}
        limit = step_limit_of(factory.make(stated, validating=True))
        # Games have no other measure in common.
        measure = RATE if config.suite else Measure.of_game(factory.preset.game, limit)
        pool = LevelPool(split, settings["num_levels"] if split == "train" else None)
        return EnvGroup(name, factory, stated, settings, pool, measure)

    ids = config.suite or [config.env]
    factories = [replace(EnvFactory.find(each), wrappers=tuple(wrappers)) for each in ids]
    names = short_names([each.preset for each in factories]) if config.suite else [""]
    by_stage = [
        [group(*task, "train") for task in zip(names, factories, tasks.values(), strict=True)]
        for tasks in config.tasks()
    ]
    sets = [_maps_of(task) for tasks in by_stage for task in tasks]
    held_out = _held_out(sets, config)
    trained_on = {x for tasks in by_stage for task in tasks for x in task.maps} - held_out
    stages = []
    for tasks in by_stage:
        training, validation, others = [], [], []
        for task in tasks:
            maps = _maps_of(task)
            unseen = tuple(place for place, each in enumerate(maps) if each in held_out)
            seen = tuple(place for place, each in enumerate(maps) if each not in held_out)
            if maps and config.validation_share and not (seen and unseen):
                raise SettingError(
                    "level_set has too few different maps to keep some for validation: add more, "
                    "use level for a single map, or validate on the training maps with "
                    "validation_share=0."
                )
            training.append(task._replace(pool=LevelPool("train", task.pool.num_levels, seen)))
            validation.append(task._replace(pool=(pool := LevelPool("validation", None, unseen))))
            for name, changes in config.validate_on.items():
                stated = _changed(task, changes)
                try:
                    other = group(f"{task.name} {name}".strip(), task.factory, stated, "validation")
                except SettingError as error:
                    table = {**changes, "level": None}
                    fix = f" For generated levels, pass validate_on=[{table}] in Python."
                    is_on_maps = has_text_levels(task.stated) and not has_text_levels(changes)
                    is_unused = is_on_maps and changes.keys() & {
                        *task.factory.preset.game.level_replaces
                    }
                    raise SettingError(
                        f"--validate-on {name}: {error}{fix if is_unused else ''}"
                    ) from None
                if has_text_levels(changes) and trained_on & other.maps:
                    raise SettingError(
                        f"validate_on {name} has maps that the run trains on: remove them from one "
                        "of the two sets."
                    )
                others.append(other._replace(pool=pool) if _maps_of(other) == maps else other)
        stages.append(Stage(training, validation + others))
    return stages


def _maps_of(group: EnvGroup) -> Sequence[str]:
    return group.settings.get("level_set") or ()


def _changed(task: EnvGroup, changes: Any) -> dict[str, Any]:
    """Return a task's keywords with some changes, and without those that other levels replace."""
    replaced = replaced_by(task.factory.preset.game, task.stated, changes)
    return dict(overlaid({k: x for k, x in task.stated.items() if k not in replaced}, changes))


def _alike(groups: Sequence[EnvGroup]) -> list[Env]:
    """Make an env of each group, and check that one network can play them all."""
    envs = [group.make() for group in groups]
    for group, env in zip(groups, envs, strict=True):
        differences = ninja_env_of(envs[0]).layout.differences(ninja_env_of(env).layout)
        if differences or spaces_of(env) != spaces_of(envs[0]):
            raise SettingError(
                f"{group.name or 'A stage of the curriculum'} has other spaces than the run begins "
                "with: change only keywords that keep the observation and the actions."
            )
    return envs


def _held_out(sets: Sequence[Sequence[str]], config: TrainConfig) -> set[str]:
    """Choose the maps that no stage trains on. Their content decides, so every seed agrees."""
    held_out = set[str]()
    for maps in sorted(map(set, sets), key=len):
        missing = math.ceil(config.validation_share * len(maps)) - len(maps & held_out)
        # A map that a smaller set trains on must not be taken from it.
        smaller = {each for other in sets if len({*other}) < len(maps) for each in other}
        ranked = sorted(maps - held_out - smaller, key=lambda text: fingerprint_of(text.encode()))
        held_out.update(ranked[: max(0, missing)])
    return held_out


def _require_memory(config: TrainConfig, env: Any, sparse: bool) -> None:
    """Estimate a run's memory from one of its envs, before any is taken."""
    import psutil

    obs, _ = env.reset(seed=0)
    parts = [np.asarray(part) for part in (obs.values() if isinstance(obs, dict) else [obs])]
    entries, size = sum(part.size for part in parts), sum(part.nbytes for part in parts)
    set_inputs = sum(np.count_nonzero(part) for part in parts)
    stored = entries / 8 + _FLOAT_BYTES * len(env.unwrapped.layout.stats) if sparse else size
    widths = (entries * _READ_SHARE, *config.hidden)
    weights = _FLOAT_BYTES * sum(a * b for a, b in zip(widths, config.hidden, strict=False))
    a_sample = 3 * _FLOAT_BYTES * (sum(config.hidden) + (set_inputs if sparse else entries))
    dungeon = env.unwrapped.dungeon
    an_env = 3 * size + dungeon.width * dungeon.height * _BYTES_A_CELL
    needs = {
        "num_envs, n_steps or view": config.rollout * stored * _COPIES_OF_ROLLOUT,
        "hidden or view": weights * _COPIES_OF_WEIGHTS * (config.cores or 1),
        "batch_size, hidden or view": config.batch_size * a_sample,
        "num_envs, size or view": config.num_envs * an_env,
        "validation_episodes, size or view": config.validation_episodes * an_env,
    }
    needed, there = sum(needs.values()), psutil.virtual_memory().total
    if needed > there:
        raise SettingError(
            f"This run needs about {needed / _GIGABYTE:,.0f} GB of memory, and there are "
            f"{there / _GIGABYTE:,.0f} GB: lower {max(needs, key=needs.__getitem__)}."
        )
    if weights > MAX_WEIGHTS_BYTES:
        raise SettingError(
            f"The network would take about {weights / 10**6:,.0f} MB, and a weights file may have "
            f"{MAX_WEIGHTS_BYTES / 10**6:,.0f} MB: lower hidden or view."
        )


@contextmanager
def memory_errors_explained() -> Iterator[None]:
    """Explain a failed allocation, since a process may be allowed less than the machine has."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Torch has no class of error for the CPU's memory.
        said = any(words in str(error) for words in ("allocate memory", "out of memory"))
        if not (said or isinstance(error, MemoryError)):
            raise
        raise SettingError(
            "Memory ran out: lower view, num_envs, n_steps, batch_size or hidden."
        ) from None
