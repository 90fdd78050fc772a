"""Finding, naming and loading the agents for each task, before any episode is played."""

from __future__ import annotations

import glob
import os
import re
import sys
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from ninja_agents.agent import Agent
from ninja_agents.custom import is_agent, name_of
from ninja_agents.evaluation import people
from ninja_agents.evaluation.conditions import ALL, Conditions, LeftOut, Limits, Task
from ninja_agents.evaluation.episode import AGENT_FAILURES, AgentError, checked_action
from ninja_agents.evaluation.isolation import isolated
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.seeds import USUAL_SEEDS, require_distinct
from ninja_agents.generators import fixed_generators
from ninja_agents.scripts import READS, start_afresh, working_folder_kept
from ninja_agents.spec import AgentSpec, locate_agent, own_conditions, split_file
from ninja_env.engine import SettingError, brief
from ninja_env.envs import DEFAULT_ID, SPACES_OF, find_preset, find_suite, ninja_env_of
from ninja_env.files import printable
from ninja_env.importing import import_users_module

AgentLike: TypeAlias = str | os.PathLike[str] | AgentSpec | Agent | Callable[..., Any]
"""An agent's spelling, its spec, or a user's function or class."""
Agents: TypeAlias = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike | Iterable[AgentLike]]

_NAMED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)
_LONGEST_LIST = 200


class AgentWarning(UserWarning):
    """An agent's results may mislead."""


@dataclass(frozen=True, eq=False)
class _Entry:
    """One agent as it was listed, with its name in the results and that of its method, if any."""

    agent: AgentLike
    name: str
    method: str | None


@dataclass(frozen=True)
class EvaluationPlanner:
    """Turns a task into a plan, which is an `Evaluation` that has no episodes yet."""

    seeds: tuple[int, ...]  # Empty if none were asked for
    limits: Limits | None
    keep_going: bool
    split: str
    greedy: bool
    regret: bool
    trust: bool

    def plan_one(self, agents: Agents, task: Task) -> Evaluation:
        """Plan a task alone. With `keep_going`, an agent that fails to load has a `failure`."""
        _start([task])
        plan = self._plan(agents, task, self.keep_going)
        for name, text in () if plan.is_empty else plan.load_failures.items():
            print(f"{name} could not be loaded: {text.splitlines()[-1]}", file=sys.stderr)
        return plan

    def plan_several(
        self, agents: Agents, tasks: Sequence[Task], suite: str | None
    ) -> tuple[list[Evaluation], list[LeftOut]]:
        """Try every agent on every task, and plan each task for those that fit it."""
        _start(tasks)
        is_named = isinstance(agents, Mapping) and not is_agent(agents)
        # An iterator could be listed only once.
        agents = {k: _several(x) for k, x in agents.items()} if is_named else _several(agents)  # type: ignore[union-attr]
        plans, misfits = [], []
        for task in tasks:
            try:
                plan = self._plan(agents, task, keep_going=True)
            except SettingError as error:
                raise SettingError(f"For {task.name}: {error}") from None
            reasons = [(x, _misfit(plan, x, with_a_move=suite == ALL)) for x in plan.sources]
            misfits += [(spec, task.name, reason) for spec, reason in reasons if reason]
            if fitting := tuple(spec for spec, reason in reasons if not reason):
                plans.append(replace(plan, sources=fitting))
        excused = {x.method_name or x.name for plan in plans for x in plan.sources if suite == ALL}
        left_out = [
            LeftOut(spec.name, name, reason, (spec.method_name or spec.name) not in excused)
            for spec, name, reason in misfits
        ]
        first = {each.agent: each for each in reversed(left_out) if each.failed}.values()
        if failures := "\n".join(f"{x.agent} cannot play {x.task}: {x.reason}" for x in first):
            if not (plans and self.keep_going):
                raise SettingError(failures)
            print(failures, file=sys.stderr)
        return plans, left_out

    def _plan(self, agents: Agents, task: Task, keep_going: bool) -> Evaluation:
        env_id, settings = task.env_id, dict(task.settings)
        split = str(settings.pop("split")) if "split" in task.values else self.split
        entries = list_entries(agents, env_id or DEFAULT_ID, settings)
        stated, seeds, unfinished = {*settings}, self.seeds or tuple(USUAL_SEEDS), []
        if env_id is not None:
            find_preset(env_id)  # A study of a user's game needs its module.
        if studies := {x: study for x in entries if (study := people.study_at(x.agent, env_id))}:
            if task.name:
                raise SettingError("A study's players had one task: drop --sweep or --suite.")
            env_id, settings = people.conditions_of([*studies.values()], env_id, split, settings)
            seeds, stated = self.seeds or next(iter(studies.values())).seeds, {*settings}
            for entry, study in studies.items():
                players, others = people.players_of(study, entry.name, seeds)
                place = entries.index(entry)
                entries[place : place + 1] = [_Entry(x, x.name, entry.method) for x in players]
                unfinished += others
        elif env_id is None:
            listed = [entry.agent for entry in entries]
            env_id, settings = own_conditions(listed, settings, split, self.trust)
        preset = find_preset(env_id)
        task, regret = task._replace(name=task.name or preset.id), preset.game.measures_regret
        options = bool(self.greedy), bool(self.regret) and regret, self.limits
        inherited = [name for name in settings if name not in stated]
        conditions = Conditions(task, preset, split, settings, *options, inherited)
        conditions.make_env().close()  # A bad keyword must not be blamed on an agent.
        specs = tuple(self._open(entry, conditions, keep_going) for entry in entries)
        shared = [x.get(SPACES_OF) for x in (settings, *(spec.observation for spec in specs))]
        with suppress(SettingError):  # An agent that names an unknown id fails when it plays.
            conditions.sharing = [preset for ids in shared if ids for preset in find_suite(ids)]
        return Evaluation(conditions, specs, seeds, (), tuple(unfinished))

    def _open(self, entry: _Entry, conditions: Conditions, keep_going: bool) -> AgentSpec:
        try:
            spec = _located(entry.agent, conditions.env_id, self.trust)
            if self.limits is not None and spec.code is not None:
                spec = isolated(spec, conditions.preset, self.limits)
            spec = spec.opened(conditions.env_id)
            is_shared = SPACES_OF in {*spec.observation, *conditions.settings}
            if is_shared and (env := ninja_env_of(conditions.make_env(spec))).left_out:
                actions = {*env.game.action_names()} - {*env.layout.actions}
                names = [f"the action {x}" if x in actions else x for x in env.left_out]
                listed = textwrap.shorten(", ".join(names), _LONGEST_LIST, placeholder=" and more")
                lack = f"Its spaces_of lacks what {conditions.preset.id} adds: {listed}."
                spec = replace(spec, warning=f"{spec.warning} {lack}".strip())
        except AGENT_FAILURES as error:
            people.refuse_replays(entry.agent)
            if not keep_going:
                error.add_note(f"It was raised while agent {entry.name!r} was loaded.")
                raise
            spec = AgentSpec(name=entry.name, failure=AgentError.of(error).text)
        if spec.warning:
            warnings.warn(f"{entry.name}: {spec.warning}", AgentWarning, stacklevel=6)
        return replace(spec, name=entry.name, method_name=entry.method)


def _misfit(plan: Evaluation, spec: AgentSpec, with_a_move: bool) -> str:
    """Return why an agent cannot play, if it cannot. Only a move shows that of a user's code."""
    if spec.failure:
        return spec.failure
    try:
        with (
            fixed_generators(),
            working_folder_kept(),
            plan.conditions.make_env(spec) as env,
            closing(spec.build(env)) as agent,
            READS.watching(spec.code),
        ):
            if with_a_move and not spec.model:  # It fits any id, and a move costs money.
                obs, _ = env.reset(seed=plan.seeds[0])
                agent.seed(plan.seeds[0])
                action, _ = agent.predict(obs, None, np.ones(1, np.bool_), plan.conditions.greedy)
                checked_action(action, int(env.action_space.n))  # type: ignore[attr-defined]
    except AGENT_FAILURES as error:
        return AgentError.of(error).text
    return ""


def _located(agent: AgentLike, env_id: str, trust: bool) -> AgentSpec:
    if isinstance(agent, str | os.PathLike):
        return locate_agent(agent, env_id, trust)
    # An agent from `load` must be built anew, or it would go on reading its own env.
    if isinstance(spec := agent.spec if isinstance(agent, Agent) else agent, AgentSpec):
        return spec
    if is_agent(agent):
        return AgentSpec.of_object(agent)
    raise SettingError(f"{brief(agent)} is no agent: give a name, a path, a function or a class.")


def _start(tasks: Sequence[Task]) -> None:
    """Forget the earlier scripts. If one brought in a task's game, import that anew for all."""
    start_afresh()
    for env_id in filter(None, (task.env_id for task in tasks)):
        with suppress(SettingError):
            if (preset := find_preset(env_id)).module and preset.module not in sys.modules:
                import_users_module(preset.reference, "Environment")


def list_entries(agents: Agents, env_id: str, settings: Mapping[str, Any]) -> list[_Entry]:
    """Expand the patterns among some agents, and give each a name of its own."""
    listed: list[tuple[str | None, AgentLike]] = []
    for method, agent in _named(agents):
        path = _filled(agent, env_id, settings)
        if path is None:
            listed += [(method, one) for one in _expanded(agent)]
        else:  # Its files differ from task to task, so only the pattern can name them all.
            listed += [(method or _label(agent), one) for one in _expanded(path)]
    if not listed:
        raise SettingError("There is no agent to evaluate: name at least one, such as 'random'.")
    sizes, uses = Counter(method for method, _ in listed), Counter(_label(x) for _, x in listed)
    entries, places = [], Counter[str]()
    for method, agent in listed:
        name = _label(agent)
        if method is not None:
            places[method] += 1
            if sizes[method] == 1:
                name = method
            elif not isinstance(agent, str | os.PathLike | AgentSpec):
                name = f"{method} {places[method]}"
            elif uses[name] > 1 or name in sizes:
                name = f"{method}={name}"
        entries.append(_Entry(agent, name, method))
    require_distinct("agent", [entry.name for entry in entries])
    return entries


def _named(agents: Agents) -> Iterator[tuple[str | None, AgentLike]]:
    if is_agent(agents) or not isinstance(agents, Mapping):
        for agent in _several(agents):
            match = _NAMED.fullmatch(agent) if isinstance(agent, str) else None
            # A path such as lr=0.01/seed-0 is no name.
            if match is None or _files_of(match[0]):
                yield None, agent
            else:
                yield printable(match[1]), os.path.expanduser(match[2])  # noqa: PTH111
        return
    for name, runs in agents.items():
        if not isinstance(name, str) or not name.strip():
            raise SettingError(f"{brief(name)} cannot name an agent: use some text, such as 'ppo'.")
        if not (listed := _several(runs)):
            raise SettingError(f"{name!r} has no agent: give at least one, or leave it out.")
        yield from ((printable(name), agent) for agent in listed)


def _several(agents: Any) -> list[Any]:
    # torch's Sequential is one agent, though it can be iterated.
    is_one = isinstance(agents, str) or is_agent(agents) or not isinstance(agents, Iterable)
    return [agents] if is_one else [*agents]


def _filled(agent: AgentLike, env_id: str, settings: Mapping[str, Any]) -> str | None:
    """Fill in a path's ``{env}`` and keywords such as ``{size}``. Without any, return ``None``."""
    if not isinstance(agent, str | os.PathLike) or _files_of(path := os.fspath(agent)):
        return None
    for keyword, value in settings.items():
        if f"{{{keyword}}}" in path:
            path = path.replace(f"{{{keyword}}}", str(value))
    preset = find_preset(env_id)
    names = (preset.name, preset.id.rpartition("/")[2], preset.id.replace("/", "-"), preset.id)
    paths = [path.replace("{env}", each) for name in names for each in (name, name.lower())]
    path = next(filter(_files_of, paths), paths[0])
    return None if path == os.fspath(agent) else path


def _expanded(agent: AgentLike) -> list[AgentLike]:
    # A shell does not expand a pattern that follows a name, and those of Windows expand none.
    return [*_files_of(agent)] or [agent] if isinstance(agent, str) else [agent]


def _files_of(spelling: str) -> list[str]:
    """Return the spelling once for each file that it matches."""
    file, part = split_file(spelling)
    if os.path.lexists(file):
        return [spelling]
    files = sorted(glob.glob(file)) if "\0" not in file else []  # noqa: PTH207
    return [each if part is None else f"{each}:{part}" for each in files]


def _label(agent: AgentLike) -> str:
    if isinstance(agent, str | os.PathLike):
        return printable(os.fspath(agent))
    return agent.name if isinstance(agent, AgentSpec) else name_of(agent)
