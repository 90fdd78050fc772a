"""The description of an agent, and finding the one that a name stands for."""

from __future__ import annotations

import os
import pickle
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ninja_agents.agent import Agent, each_env
from ninja_agents.baselines import baselines_for, find_baseline
from ninja_agents.custom import CustomAgent, holds_an_env, import_callable, name_of, takes_env
from ninja_agents.generators import GeneratorStates, fixed_generators, known_generators
from ninja_agents.mirror import MirroredAgent
from ninja_agents.scripts import READS, SCRIPT_SUFFIXES, Script, start_afresh, working_folder_kept
from ninja_agents.tabular import MAX_TABLE_BYTES, is_table, table_in
from ninja_agents.text import TextAgent
from ninja_agents.trust import Trust
from ninja_env.engine import OUR_PACKAGES, SettingError, brief
from ninja_env.envs import DEFAULT_ID, DISCRETE, SKILL_IDS, TEXT, find_preset
from ninja_env.files import fingerprint_of, printable, read_limited
from ninja_env.processes import dumps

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
        opener: Given the id, returns the fields that only loading reveals, and any ``module`` run.
        script: Its Python file or notebook, which each process has to run.
        generators: Where building a user's agent starts from, if not from the seed 0.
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
    script: Script | None = field(default=None, repr=False)
    generators: GeneratorStates | None = field(default=None, repr=False)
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

    def opened(self, env_id: str, seeded: bool = True) -> AgentSpec:
        """Return the spec with all its fields. This may run its code, which may train."""
        if self.opener is None:
            return self
        seeding = fixed_generators() if seeded and self.code is not None else nullcontext()
        with seeding, working_folder_kept(), READS.watching(self.code):
            fields = self.opener(env_id)
            if (module := fields.pop("module", None)) and seeded:
                # Building goes on from where the module left off, so that its own seeds count.
                left = vars(module).setdefault("__generators__", GeneratorStates.now())
                fields["generators"] = left
        spec = replace(self, opener=None, **fields)
        return replace(spec, reads=spec.reads_so_far())

    def build(self, env: Any, mirrored: bool = True) -> Agent:
        """If ``mirrored``, a user's code gets only a copy of the env, and not the real seed."""
        factory = self.factory
        assert factory is not None

        def seeded(env: Any) -> Agent:
            if self.script is not None:
                with fixed_generators(self.script.start):
                    self.script.module()
            with fixed_generators(self.generators):
                return factory(env)

        with READS.watching(self.code):
            if not self.is_users:
                return factory(env)
            return MirroredAgent(env, seeded) if mirrored else seeded(env)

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
    spec = locate_agent(name, env_id, trust)
    if spec.code is not None:
        start_afresh(spec.code)
    with known_generators() if spec.is_users or spec.code else nullcontext():
        spec, start = spec.opened(env_id, seeded=False), GeneratorStates.now()
        assert spec.factory is not None
        with READS.watching(spec.code):
            agent = spec.factory(env)
    # It drew from the caller's generators. An evaluation builds it from the same states, and
    # cannot resume it, since its files do not tell what it drew.
    if spec.script is not None:
        script = replace(spec.script, start=spec.script.module().__start__)
        spec = replace(spec, script=script, factory=script.build)
    agent.spec = replace(spec, generators=start, reads=None) if spec.is_users else spec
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
        is_ours = isinstance(baseline, type) and baseline.__module__.startswith(OUR_PACKAGES)
        if is_ours:
            return spec(built_in=True, factory=baseline, privileged=baseline.privileged)
        own = spec(built_in=True, reads=None, **_fields_of(baseline))
        return replace(own, factory=_Imported(baseline))
    if spelling == GENERALIST or (spelling == PRETRAINED and spelling in agent_words(env_id)):
        return spec(built_in=True, **_trained(pretrained_path(preset.id, spelling), None, trust))
    file, part = split_file(spelling)
    suffix = Path(file).suffix.lower() if os.path.isfile(file) else None  # noqa: PTH113
    if suffix in SCRIPT_SUFFIXES:
        code = read_limited(file, _MAX_SCRIPT_BYTES, "a Python file with an agent")
        opener = partial(_open_script, Script(path := Path(file).absolute(), code, part))
        return spec(opener=opener, code=str(path), fingerprint=fingerprint_of(code))
    if suffix == ".npy":
        content = read_limited(file, MAX_TABLE_BYTES, "a Q-table")
        fields = {**_fields_of(table_in(content, name)), "is_users": False}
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
    runs = [x for agent in agents if (x := _as_trained(agent, stated, split, trust))]
    (first, env_id, common), *others = runs or [("", DEFAULT_ID, {})]
    for file, own_id, _ in others:
        if own_id != env_id:
            raise SettingError(
                f"These agents were trained apart: {first} on {env_id}, and {file} on {own_id}. "
                "Choose an id with --env."
            )
    for file, _, own in others:
        if names := [key for key in {**common, **own} if common.get(key, ...) != own.get(key, ...)]:
            flags = ("--level PATH" if "level" in key else f"--set {key}=VALUE" for key in names)
            values = [
                ", ".join(f"{k}={brief(x[k])}" if k in x else f"the usual {k}" for k in names)
                for x in (common, own)
            ]
            raise SettingError(
                f"{first} was trained with {values[0]}, and {file} with {values[1]}. Choose with "
                f"{' '.join(flags)}, or play the id's usual rules with --env {env_id}."
            )
    return env_id, {**common, **stated}


def find_agent(
    spelling: str, env_id: str | None, settings: Mapping[str, Any], trust: bool
) -> tuple[AgentSpec, str, dict[str, Any]]:
    """Open one agent, and return it with the id and the keywords that `evaluate` would give it."""
    if env_id is None:
        env_id, settings = own_conditions([spelling], settings, settings["split"], trust)
    return locate_agent(spelling, env_id, trust).opened(env_id), env_id, dict(settings)


def _as_trained(
    agent: Any, stated: Mapping[str, Any], split: str, granted: bool
) -> tuple[str, str, dict[str, Any]] | None:
    """Return the name, the id and the rules of a user's run, if the agent is one."""
    spec = getattr(agent, "spec", agent)
    if isinstance(agent, str | os.PathLike):
        with suppress(SettingError, OSError):  # A damaged file is reported when it is loaded.
            spec = locate_agent(agent, DEFAULT_ID, granted)
    if not isinstance(spec, AgentSpec) or spec.record is None or spec.built_in:
        return None
    record, trust = spec.record, Trust(Path(spec.name), granted)
    if record.suite:
        raise SettingError(
            f"{trust.file} was trained on a suite: choose an id with --env, or evaluate it with "
            f"--suite {','.join(record.suite)}."
        )
    rules, maps = record.rules(trust, stated), record.settings.get("level_set")
    # A set of maps has no splits, so those that training held out stand in for the unseen ones.
    if maps and not stated.keys() & {"level", "level_set"}:
        held_out, is_unseen = record.validation_maps, split != "train"
        rules["level_set"] = [x for at, x in enumerate(maps) if (at in held_out) == is_unseen]
        if not rules["level_set"]:
            raise SettingError(
                f"{trust.file} was trained on every map of its set: give unseen ones with --level, "
                "or play its own with --split train."
            )
    return spec.name, record.preset(trust).reference, rules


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
    fields = {"script": script, "module": script.module(), "factory": script.build}
    return _fields_of(script.target()) | fields


def _open_module(spelling: str, env_id: str) -> dict[str, Any]:
    name = spelling.partition(":")[0]
    READS.note_source(f"import {name}".encode(), Path.cwd())
    start = None if name in sys.modules else GeneratorStates.now()
    target, module = import_callable(spelling), sys.modules[name]
    factory = _Imported(target, vars(module).setdefault("__start__", start))
    return _fields_of(target) | {"factory": factory, "module": module}


@dataclass(frozen=True)
class _Imported:
    """The factory of a module's agent. Unpickling it runs the module, which may train."""

    target: Any
    start: GeneratorStates | None = None

    def __call__(self, env: Any) -> CustomAgent:
        return CustomAgent(env, self.target)

    def __reduce__(self) -> tuple[Any, ...]:
        return _imported_again, (dumps(self.target), self.start)


def _imported_again(content: bytes, start: GeneratorStates | None) -> _Imported:
    with fixed_generators(start):
        return _Imported(pickle.loads(content), start)


def _fields_of(target: Any) -> dict[str, Any]:
    """Return the fields that a user's function, class, object or table reveals."""
    fields: dict[str, Any] = {"factory": partial(CustomAgent, target=target), "is_users": True}
    fields["privileged"] = bool(getattr(target, "privileged", False))
    if is_table(target):
        return {**fields, "observation": {"obs_mode": DISCRETE}}
    if getattr(target, "obs_mode", None) == TEXT:
        fields["observation"] = {"obs_mode": TEXT}
    if isinstance(target, TextAgent):
        model = {"name": target.model, "history": target.history, "chat": target.chat}
        fields |= {"model": model, "concurrency": target.concurrency}
    if not takes_env(target) and holds_an_env(target):
        fields["warning"] = (
            "It holds an env of its own, which is not the one that is played. To read that one, "
            "write a function or a class whose first parameter is env."
        )
    return fields
