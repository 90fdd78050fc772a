"""The tasks of a sweep or a suite."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from typing import Any, TypeAlias

from ninja_agents.evaluation.replays import as_argument
from ninja_env import SettingError
from ninja_env.engine import brief
from ninja_env.envs import DEFAULT_ID, PRESETS, find_preset, overlaid
from ninja_env.files import printable
from ninja_env.games import skills

Sweep: TypeAlias = Mapping[str, Iterable[Any]]
Suite: TypeAlias = str | Iterable[str]

_MOST_VALUES = 100
_SKILLS, _ALL = "skills", "all"


@dataclass(frozen=True)
class Task:
    """An id with its keywords.

    Attributes:
        name: Its id in a suite, or a text such as ``size=11`` in a sweep.
        values: What stands for it in a table, by the column's heading. A plot shows the first.
    """

    name: str
    values: dict[str, float | str]
    env_id: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class TaskSet:
    """The tasks of a sweep or a suite.

    Attributes:
        sweep: The keyword that is swept, or ``None`` for a suite.
        suite: The suite's name or its ids, or ``None`` for a sweep.
    """

    tasks: list[Task]
    sweep: str | None = None
    suite: str | None = None

    @property
    def needs_every_task(self) -> bool:
        """Whether an agent fails by not fitting one of the tasks."""
        return self.suite != _ALL


def tasks_for(
    env_id: str | None, settings: Mapping[str, Any], sweep: Sweep | None, suite: Suite | None
) -> TaskSet | None:
    """Return the tasks that are asked for, or ``None`` if there is no sweep and no suite."""
    if suite is None:
        return None if sweep is None else _swept(env_id or DEFAULT_ID, settings, sweep)
    if sweep is not None:
        raise SettingError("--sweep and --suite both choose the tasks: drop one.")
    if env_id is not None:
        raise SettingError("--env and --suite both choose the id: drop one.")
    return _suite(settings, suite)


def _suite(settings: Mapping[str, Any], suite: Suite) -> TaskSet:
    name = suite if isinstance(suite, str) else ",".join(map(str, suite))
    if name == _SKILLS:
        games = [getattr(skills, game) for game in skills.__all__]
        presets = [each for each in PRESETS.values() if each.game in games and not each.module]
    elif name == _ALL:
        presets = list(PRESETS.values())
    else:
        try:
            presets = [find_preset(env_id.strip()) for env_id in name.split(",")]
        except SettingError as error:
            raise SettingError(
                f"--suite takes {_SKILLS}, {_ALL}, or ids with commas between them. {error}"
            ) from None
    uses = Counter(preset.name for preset in presets)
    tasks = [
        Task(x.id, {"Task": x.name if uses[x.name] == 1 else x.id}, x.reference, dict(settings))
        for x in presets
    ]
    return TaskSet(_distinct(tasks), suite=name)


def _swept(env_id: str, settings: Mapping[str, Any], sweep: Sweep) -> TaskSet:
    if not isinstance(sweep, Mapping) or not sweep:
        raise SettingError(f"sweep={brief(sweep)}: give a mapping, such as {{'size': [11, 15]}}.")
    columns = {str(key): _values(str(key), values, settings) for key, values in sweep.items()}
    keyword, *followers = columns
    for other in followers:
        if len(columns[other]) != len(columns[keyword]):
            raise SettingError(
                f"The sweep has {len(columns[keyword])} of {keyword} and {len(columns[other])} of "
                f"{other}. They change together, so give as many values of each."
            )
    tasks = []
    for row in zip(*columns.values(), strict=True):
        values, keywords = dict(zip(columns, row, strict=True)), dict(settings)
        for key, value in values.items():
            table, dot, term = key.partition(".")
            keywords = overlaid(keywords, {table: {term: value} if dot else value})
        shown = {key: _shown(value) for key, value in values.items()}
        tasks.append(Task(f"{keyword}={shown[keyword]}", shown, env_id, keywords))
    return TaskSet(_distinct(tasks), sweep=keyword)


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
    return "none" if value is None else printable(as_argument(value))


def _distinct(tasks: list[Task]) -> list[Task]:
    name, count = Counter(task.name for task in tasks).most_common(1)[0]
    if count > 1:
        raise SettingError(f"{brief(name)} is listed {count} times: list each once.")
    return tasks
