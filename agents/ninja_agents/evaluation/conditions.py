"""What an evaluation plays: its tasks, and the conditions that all agents meet in each."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from numbers import Integral, Real
from os import PathLike, fsdecode
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import gymnasium as gym
import numpy as np

from ninja_agents.environments import make_known, portable_settings
from ninja_agents.evaluation.seeds import require_distinct
from ninja_agents.measure import Measure
from ninja_agents.spec import AgentSpec
from ninja_env.engine import SettingError, brief, real_number, whole_number
from ninja_env.envs import (
    PRESETS,
    SPACES_OF,
    STEP_LIMIT,
    Preset,
    find_suite,
    level_names,
    ninja_env_of,
    overlaid,
    short_names,
    step_limit_for,
)
from ninja_env.files import printable

Sweep: TypeAlias = Mapping[str, Iterable[Any]]
Suite: TypeAlias = str | Iterable[str]

OBSERVATION_KEYWORDS = ("obs_mode", "view", "hide", SPACES_OF)
ALL = "all"
_MOST_VALUES = 100
_MOST_STEPS = 10**9


class Task(NamedTuple):
    """An id with its keywords, as the user asks for it. Without an id, the runs choose theirs.

    Attributes:
        name: Its id in a suite, or a text such as ``size=11`` in a sweep.
        values: What stands for it in a table, by the column's heading. A plot shows the first.
    """

    name: str
    values: dict[str, float | str]
    env_id: str | None
    settings: dict[str, Any]


@dataclass(frozen=True)
class LeftOut:
    """An agent that does not play a task, since it cannot be loaded for it or does not fit it.

    Attributes:
        failed: Whether that is a failure. In the suite ``all`` it is one only if no task fits.
    """

    agent: str
    task: str
    reason: str
    failed: bool


@dataclass(frozen=True)
class Limits:
    """What an isolated agent may use."""

    move_seconds: float = 1.0
    memory_mb: int = 2048
    load_seconds: float = 120.0

    def __post_init__(self) -> None:
        real_number("move_seconds", self.move_seconds, 0.001, 86_400)
        real_number("load_seconds", self.load_seconds, 1, 864_000)
        whole_number("memory_mb", self.memory_mb, 100, 10**7)

    @classmethod
    def of(cls, isolate: bool, move: Any, load: Any, memory: Any) -> Limits | None:
        """Return them if the agents are isolated. A limit that is ``None`` has its default."""
        asked = {"move_seconds": move, "load_seconds": load, "memory_mb": memory}
        stated = {name: value for name, value in asked.items() if value is not None}
        if stated and not isolate:
            flag = next(iter(stated)).replace("_", "-")
            raise SettingError(f"--{flag} can only limit an isolated agent: add --isolate.")
        limits = cls(**stated)
        loading = stated.get("load_seconds", max(cls.load_seconds, 10 * limits.move_seconds))
        return replace(limits, load_seconds=loading) if isolate else None


@dataclass
class Conditions:
    """The env and the way of choosing actions.

    Attributes:
        settings: The keywords that were asked for or that the runs bring, apart from the split.
        greedy: Whether agents take their likeliest action rather than sampling one.
        regret: Whether each level is solved, so that moves can be compared with the optimum.
        limits: Those of each agent's process, or ``None`` if the agents are not isolated.
        inherited: The names of the settings that the runs bring.
        sharing: The ids of any ``spaces_of``, which a worker may not know yet.
        level_names: The file name of each level, if the settings give a ``level_set``.
    """

    task: Task
    preset: Preset
    split: str
    settings: Mapping[str, Any]
    greedy: bool
    regret: bool = False
    limits: Limits | None = None
    inherited: Sequence[str] = ()
    sharing: Sequence[Preset] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        for keyword in ("split", "render_mode", "preset"):
            if keyword in self.settings:
                raise SettingError(f"settings has {keyword!r}, which evaluate sets: leave it out.")
        self._portable = portable_settings(self.env_id, self.settings)
        maps, legend = self.settings.get("level_set"), self.settings.get("legend")
        self.level_names = () if maps is None else level_names(maps, self.preset.game, legend)

    @property
    def env_id(self) -> str:
        return self.preset.reference

    @property
    def measure(self) -> Measure:
        return Measure.of_game(self.preset.game, self.step_limit)

    @cached_property
    def step_limit(self) -> int:
        limit = step_limit_for(self.env_id, self._portable)
        # An agent can loop forever, so an evaluation must have a step limit.
        return whole_number(STEP_LIMIT, limit, 1, _MOST_STEPS)

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords for ``gym.make`` that determine the episodes."""
        return {**self._portable, "split": self.split, STEP_LIMIT: self.step_limit}

    @property
    def arguments(self) -> dict[str, str]:
        """The `settings`, with their values as ``--set`` takes them."""
        return {name: _as_argument(value) for name, value in self.settings.items()}

    def all_settings(self) -> dict[str, Any]:
        """Make the env, and return every keyword that it has."""
        return dict(ninja_env_of(self.make_env()).settings)

    def observation_for(self, spec: AgentSpec) -> dict[str, Any]:
        """The keywords that an agent plays with in place of ours: those that it was trained on."""
        # Hiding is an experiment, so an agent that does not fit must be refused, and not spared it.
        fixed = {"hide"} & self.settings.keys()
        own = {name: value for name, value in spec.observation.items() if name not in fixed}
        network = spec.record.network if spec.record and SPACES_OF in self.settings else None
        # A run that shared no spaces takes the stated ones only if the id's own do not fit it.
        if network and not network.layout.spaces_of:
            plain = {**self.keywords, **network.observation, SPACES_OF: None}
            layout = ninja_env_of(gym.make(self.preset.id, **plain)).layout
            own |= {} if layout.differences(network.layout) else {SPACES_OF: None}
        return own

    def make_env(self, spec: AgentSpec | None = None) -> gym.Env[Any, Any]:
        """Make the env, for one agent if it is given."""
        for preset in self.sharing:
            if preset.id not in PRESETS:
                make_known(preset)
        keywords = {**self.keywords, **({} if spec is None else self.observation_for(spec))}
        return gym.make(self.preset.id, **keywords)


def tasks_for(
    env_id: str | None, settings: Mapping[str, Any], sweep: Sweep | None, suite: str | None
) -> list[Task]:
    """Return the tasks of a sweep or a suite, or else the only one."""
    if suite is None and sweep is None:
        return [Task("", {}, env_id, dict(settings))]
    if suite is not None and sweep is not None:
        raise SettingError("--sweep and --suite both choose the tasks: drop one.")
    if suite is not None and env_id is not None:
        raise SettingError("--env and --suite both choose the id: drop one.")
    tasks = _swept(env_id, settings, sweep) if suite is None else _suite(settings, suite)
    require_distinct("task", [task.name for task in tasks])
    return tasks


def _suite(settings: Mapping[str, Any], name: str) -> list[Task]:
    presets = list(PRESETS.values()) if name == ALL else find_suite(name, words="skills or all")
    named = zip(presets, short_names(presets), strict=True)
    return [Task(x.id, {"Task": short}, x.reference, dict(settings)) for x, short in named]


def _swept(env_id: str | None, settings: Mapping[str, Any], sweep: Any) -> list[Task]:
    if not isinstance(sweep, Mapping) or not sweep:
        raise SettingError(f"sweep={brief(sweep)}: give a mapping, such as {{'size': [11, 15]}}.")
    columns = {str(key): _values(str(key), values, settings) for key, values in sweep.items()}
    keyword, tasks = next(iter(columns)), []
    for other, its in columns.items():
        if len(its) != len(columns[keyword]):
            raise SettingError(
                f"The sweep has {len(columns[keyword])} of {keyword} and {len(its)} of "
                f"{other}. They change together, so give as many values of each."
            )
    for row in zip(*columns.values(), strict=True):
        values, keywords = dict(zip(columns, row, strict=True)), dict(settings)
        for key, value in values.items():
            table, dot, term = key.partition(".")
            keywords = overlaid(keywords, {table: {term: value} if dot else value})
        shown = {key: _shown(value) for key, value in values.items()}
        tasks.append(Task(f"{keyword}={shown[keyword]}", shown, env_id, keywords))
    return tasks


def _values(key: str, values: Any, settings: Mapping[str, Any]) -> list[Any]:
    table, dot, term = key.partition(".")
    if table in settings and (
        not dot or not isinstance(settings[table], Mapping) or term in settings[table]
    ):
        raise SettingError(f"{key} is both set and swept: drop one.")
    is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    listed = list(islice(values, _MOST_VALUES + 1)) if is_list else []
    if not 0 < len(listed) <= _MOST_VALUES:
        raise SettingError(
            f"The sweep has {key}={brief(values)}: give a list of 1 to {_MOST_VALUES} values."
        )
    return listed


def _shown(value: Any) -> float | str:
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    return "none" if value is None else printable(_as_argument(value))


def _as_argument(value: Any) -> str:
    if isinstance(value, str | Path):
        return str(value)
    if isinstance(value, Mapping):  # A legend's keys may be NumPy's numbers.
        value = {key if isinstance(key, str) else str(_plain(key)): x for key, x in value.items()}
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    """Return a path, bytes, or any library's array or number as a value that JSON can hold."""
    if isinstance(value, PathLike | bytes):
        return fsdecode(value)
    return np.asarray(value).tolist()
