"""The description of an agent, and finding the one that a name stands for."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ninja_agents.agent import Agent, each_env
from ninja_agents.baselines import baselines_for, find_baseline
from ninja_agents.custom import CustomAgent, import_callable, name_of, traits_of
from ninja_agents.mirror import MirroredAgent
from ninja_agents.scripts import READS, SCRIPT_SUFFIXES, Script, working_folder_kept
from ninja_agents.tabular import MAX_TABLE_BYTES, table_in
from ninja_agents.text import TextAgent
from ninja_agents.trust import Trust
from ninja_env import SettingError
from ninja_env.engine import OUR_PACKAGES, brief
from ninja_env.envs import DEFAULT_ID, SKILL_IDS, find_preset
from ninja_env.files import fingerprint_of, printable, read_limited

if TYPE_CHECKING:  # It is imported on demand, to keep start-up quick.
    from ninja_agents.trained import RunRecord

_CALLABLE_NAME = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_FILE_AND_PART = re.compile(r"(.+?\.(?:py|ipynb|zip)):(.+)", re.IGNORECASE)
_MAX_SCRIPT_BYTES = 64 * 2**20


@dataclass(frozen=True, kw_only=True)
class AgentSpec:
    """An agent that has not been built for an env yet.

    It holds the contents of the agent's files, so it can be sent to another machine.

    Attributes:
        name: What the results call it.
        factory: Builds it for a single env or a vector env, once the spec is `opened`.
        opener: Given the id, returns the factory and the other fields that only loading reveals.
        code: If opening or playing it runs code that is not ours, the name of that code.
        record: How it was trained, if `train` wrote it.
        fingerprint: A hash of its own file, by which a resumed evaluation notices a change.
        reads: What else its code read while it loaded, or ``None`` if we cannot tell.
        spelling: What a command calls it, or ``None`` if no command could play it the same way.
        built_in: Whether it comes with the id, as the baselines and ``pretrained`` do.
        observation: The ``obs_mode``, ``view``, ``hide`` and ``spaces_of`` that it needs, if any.
        privileged: Whether it reads the whole map.
        screen: What it saw in place of an observation, if it is a person.
        is_users: Whether its factory hands the env and the seed to a user's code.
        model: The ``name`` that a `TextAgent` gives its model, and its ``history`` and ``chat``.
        concurrency: How many episodes it plays at once in one process.
        method_name: The name that the user gave to its method, if any.
        curves: What `RunFolder.read_curves` gives, if there is a run folder.
        warning: Why its results may mislead, if they may.
        failure: Why it could not be loaded, if it could not.
    """

    name: str
    factory: Callable[[Any], Agent] | None = field(default=None, repr=False)
    opener: Callable[[str], dict[str, Any]] | None = field(default=None, repr=False)
    code: str | None = None
    record: RunRecord | None = field(default=None, repr=False)
    fingerprint: str = ""
    reads: Mapping[str, str] | None = field(default_factory=dict, repr=False)
    spelling: str | None = None
    built_in: bool = False
    observation: dict[str, Any] = field(default_factory=dict)
    privileged: bool = False
    screen: Mapping[str, Any] | None = None
    is_users: bool = False
    model: Mapping[str, Any] | None = None
    concurrency: int = 1
    method_name: str | None = None
    curves: Mapping[str, tuple[tuple[int, float], ...]] = field(default_factory=dict)
    warning: str = ""
    failure: str = ""

    @classmethod
    def of_object(cls, target: Any) -> AgentSpec:
        """Describe a function, a class or an object. It may hold anything, so nothing is known."""
        return cls(name=name_of(target), code="", reads=None, **_fields_of(target))

    def opened(self, env_id: str) -> AgentSpec:
        """Return the spec with all its fields. This may run its code."""
        if self.opener is None:
            return self
        with working_folder_kept(), READS.watching(self.code):
            spec = replace(self, opener=None, **self.opener(env_id))
        return replace(spec, reads=spec.reads_so_far())

    def build(self, env: Any, mirrored: bool = True) -> Agent:
        """If ``mirrored``, a user's code gets only a copy of the env, and not the real seed."""
        assert self.factory is not None
        with READS.watching(self.code):
            is_direct = not (mirrored and self.is_users)
            return self.factory(env) if is_direct else MirroredAgent(env, self.factory)

    def reads_so_far(self) -> Mapping[str, str] | None:
        """Return `reads`, with what its code has read in this process since."""
        now = {} if self.code is None or self.reads is None else READS.so_far(self.code)
        return None if self.reads is None or now is None else {**now, **self.reads}


def load(name: str | os.PathLike[str], env: Any, *, trust: bool = False) -> Agent:
    """Return the agent with this name, built for a single env or a vector env.

    A run that was trained with wrappers plays through them, unless the env has them already.

    Args:
        trust: Let a trained agent's file run code from outside the working folder.
    """
    env_id = each_env(env, "preset")[0].id
    spec = locate_agent(name, env_id, trust).opened(env_id)
    agent = spec.build(env, mirrored=False)
    agent.spec = spec
    return agent


def agent_words(env_id: str) -> list[str]:
    """Return the names of the agents that come with an id."""
    from ninja_agents.trained import GENERALIST, PRETRAINED, pretrained_path

    preset = find_preset(env_id)
    shipped = [PRETRAINED] if pretrained_path(preset.id).is_file() else []
    return [*baselines_for(preset), *shipped, *[GENERALIST] * (preset.id in SKILL_IDS)]


def split_file(spelling: str) -> tuple[str, str | None]:
    """Split ``agent.py:name`` or ``model.zip:statistics.pkl`` into the file and the rest."""
    match = _FILE_AND_PART.fullmatch(spelling)
    return (spelling, None) if match is None or os.path.lexists(spelling) else (match[1], match[2])


def locate_agent(spelling: str | os.PathLike[str], env_id: str, trust: bool = False) -> AgentSpec:
    """Find a built-in agent, a run folder, a file or ``module:callable``, but run no code."""
    from ninja_agents.trained import GENERALIST, PRETRAINED, pretrained_path

    spelling, preset = os.fspath(spelling), find_preset(env_id)
    name = printable(spelling)
    spec = partial(AgentSpec, name=name, spelling=spelling if name == spelling else None)
    if (baseline := find_baseline(spelling, preset)) is not None:
        is_ours = getattr(baseline.target, "__module__", "").startswith(OUR_PACKAGES)
        whose: dict[str, Any] = {} if is_ours else {"reads": None, "is_users": True}
        return spec(factory=baseline, built_in=True, privileged=baseline.privileged, **whose)
    if spelling == GENERALIST or (spelling == PRETRAINED and spelling in agent_words(env_id)):
        return spec(built_in=True, **_trained(pretrained_path(preset.id, spelling), None, trust))
    file, part = split_file(spelling)
    if os.path.isfile(file) and Path(file).suffix.lower() in SCRIPT_SUFFIXES:  # noqa: PTH113
        code = read_limited(file, _MAX_SCRIPT_BYTES, "a Python file with an agent")
        opener = partial(_open_script, Script(path := Path(file).absolute(), code, part))
        return spec(opener=opener, code=str(path), fingerprint=fingerprint_of(code))
    if os.path.isfile(file) and Path(file).suffix.lower() == ".npy":  # noqa: PTH113
        content = read_limited(file, MAX_TABLE_BYTES, "a Q-table")
        fields = _fields_of(table_in(content, name))
        fields["is_users"] = False
        return spec(fingerprint=fingerprint_of(content), **fields)
    if os.path.exists(file):  # noqa: PTH110 (Path.exists raises for a very long text)
        return spec(**_trained(Path(file), part, trust))
    if _CALLABLE_NAME.fullmatch(spelling) and Path(file).suffix not in SCRIPT_SUFFIXES:
        opener = partial(_open_module, spelling)
        return spec(opener=opener, code=spelling, fingerprint=fingerprint_of(spelling.encode()))
    raise SettingError(
        f"{preset.id} has no agent {brief(name)}, and there is no such file. Use one of "
        f"{', '.join(agent_words(env_id))}, a run folder, a .safetensors, SB3 .zip, .npy or .py "
        "file, or module:callable."
    )


def own_conditions(
    agents: Sequence[Any], stated: Mapping[str, Any], split: str, trust: bool
) -> tuple[str, dict[str, Any]]:
    """Return the id and the keywords for some agents when the user names no id.

    They are those that the runs among the agents were trained with, under what is ``stated``.
    """
    runs = [run for agent in agents if (run := _run_behind(agent, trust)) is not None]
    for record, its in runs:
        if record.suite:
            raise SettingError(
                f"{its.file} was trained on a suite: choose an id with --env, or evaluate it with "
                f"--suite {','.join(record.suite)}."
            )
    ids = {record.preset(its).reference: its.file for record, its in runs}
    if len(ids) > 1:
        listed = ", and ".join(f"{file} on {env_id}" for env_id, file in ids.items())
        raise SettingError(f"These agents were trained apart: {listed}. Choose an id with --env.")
    rules = {its.file: _test_rules(record, its, stated, split) for record, its in runs}
    (first, common), *others = rules.items() or [(None, {})]
    for file, own in others:
        if names := [key for key in {**common, **own} if common.get(key, ...) != own.get(key, ...)]:
            flags = ("--level PATH" if "level" in key else f"--set {key}=VALUE" for key in names)
            values = [
                ", ".join(f"{k}={brief(x[k])}" if k in x else f"the usual {k}" for k in names)
                for x in (common, own)
            ]
            raise SettingError(
                f"{first} was trained with {values[0]}, and {file} with {values[1]}. Choose with "
                f"{' '.join(flags)}, or play the id's usual rules with --env {min(ids)}."
            )
    return min(ids, default=DEFAULT_ID), {**common, **stated}


def find_agent(
    spelling: str, env_id: str | None, settings: Mapping[str, Any], trust: bool
) -> tuple[AgentSpec, str, dict[str, Any]]:
    """Open one agent, and return it with the id and the keywords that `evaluate` would give it."""
    if env_id is None:
        env_id, settings = own_conditions([spelling], settings, settings["split"], trust)
    return locate_agent(spelling, env_id, trust).opened(env_id), env_id, dict(settings)


def _run_behind(agent: Any, trust: bool) -> tuple[RunRecord, Trust] | None:
    """A built-in agent has no id of its own, and a damaged file is reported when it is loaded."""
    spec = getattr(agent, "spec", agent)
    if isinstance(agent, str | os.PathLike):
        try:
            spec = locate_agent(agent, DEFAULT_ID, trust)
        except (SettingError, OSError):
            return None
    if not isinstance(spec, AgentSpec) or spec.record is None or spec.built_in:
        return None
    return spec.record, Trust(Path(spec.name), trust)


def _test_rules(
    record: RunRecord, trust: Trust, stated: Mapping[str, Any], split: str
) -> dict[str, Any]:
    """A set of maps has no splits, so those that training held out stand in for the unseen ones."""
    rules, maps = record.rules(trust, stated), record.settings.get("level_set")
    if not maps or stated.keys() & {"level", "level_set"}:
        return rules
    chosen = [
        x for at, x in enumerate(maps) if (at in record.validation_maps) != (split == "train")
    ]
    if not chosen:
        raise SettingError(
            f"{trust.file} was trained on every map of its set: give unseen ones with --level, "
            "or play its own with --split train."
        )
    return {**rules, "level_set": chosen}


def _trained(path: Path, statistics: str | None, trust: bool) -> dict[str, Any]:
    from ninja_agents.trained import TrainedModel
    from ninja_agents.training import RunFolder

    model = TrainedModel.read(path, trust, statistics)
    folder = RunFolder(model.trust.file.parent)
    is_of_run = model.trust.file in (folder.last_weights, folder.best_weights, folder.model)
    return {
        "opener": partial(_open_trained, model),
        "code": str(path) if model.runs_code else None,
        "record": model.record,
        "fingerprint": model.fingerprint,
        "curves": folder.read_curves() if is_of_run and model.record else {},
    }


def _open_trained(model: Any, env_id: str) -> dict[str, Any]:
    fields: dict[str, Any] = model.opened(env_id)
    if READS.current is not None:
        READS.current.imported |= model.modules
    return fields


def _open_script(script: Script, env_id: str) -> dict[str, Any]:
    """A worker runs the file itself, since it could not import the agent by its name."""
    return {**_fields_of(script.target()), "factory": partial(_build_script, script)}


def _build_script(script: Script, env: Any) -> Agent:
    return CustomAgent(env, script.target())


def _open_module(spelling: str, env_id: str) -> dict[str, Any]:
    READS.note_source(f"import {spelling.partition(':')[0]}".encode(), Path.cwd())
    return _fields_of(import_callable(spelling))


def _fields_of(target: Any) -> dict[str, Any]:
    fields = {**traits_of(target), "factory": partial(CustomAgent, target=target)}
    if isinstance(target, TextAgent):
        model = {"name": target.model, "history": target.history, "chat": target.chat}
        fields |= {"model": model, "concurrency": target.concurrency}
    return fields
