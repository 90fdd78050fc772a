"""Finding the source of each agent that a caller lists, and naming and grouping them."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from ninja_agents.agent import Agent
from ninja_agents.agent_source import AgentSource
from ninja_agents.code_sources import ObjectSource
from ninja_agents.custom import is_agent, name_of
from ninja_agents.evaluation.errors import AGENT_FAILURES, AgentError
from ninja_agents.sources import locate_agent, split_file
from ninja_env import SettingError
from ninja_env.engine import brief
from ninja_env.envs import find_preset
from ninja_env.files import printable

AgentLike: TypeAlias = str | os.PathLike[str] | AgentSource | Agent | Callable[..., Any]
"""An agent's spelling, its source, or a user's function or class."""
Agents: TypeAlias = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike | Iterable[AgentLike]]

_NAMED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class BrokenSource(AgentSource):
    """An agent that could not be loaded."""

    error: AgentError

    def build(self, env: Any) -> Agent:
        raise AgentError(self.error.cause, self.error.text)


class Entry(NamedTuple):
    """One agent as it was listed, with its name in the results and that of its method, if any."""

    agent: AgentLike
    name: str
    method: str | None


def reusable(agents: Agents) -> Agents:
    """Return the same agents without any iterator, which could be listed only once."""
    if isinstance(agents, Mapping):
        return {name: _several(runs) for name, runs in agents.items()}
    return _several(agents)


def list_entries(agents: Agents, env_id: str, settings: Mapping[str, Any]) -> list[Entry]:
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
            elif not isinstance(agent, str | os.PathLike | AgentSource):
                name = f"{method} {places[method]}"
            elif uses[name] > 1 or name in sizes:
                name = f"{method}={name}"
        entries.append(Entry(agent, name, method))
    name, count = Counter(entry.name for entry in entries).most_common(1)[0]
    if count > 1:
        raise SettingError(f"Agent {brief(name)} is listed {count} times: list each agent once.")
    return entries


def find_source(
    entry: Entry, env_id: str, opener: Callable[[AgentSource], AgentSource], keep_going: bool
) -> AgentSource:
    """Find and open an entry's source. With ``keep_going``, a failure gives a `BrokenSource`."""
    try:
        source = opener(_located(entry.agent, env_id))
    except AGENT_FAILURES as error:
        if not keep_going:
            error.add_note(f"It was raised while agent {entry.name!r} was loaded.")
            raise
        source = BrokenSource(name=entry.name, error=AgentError.of(error))
    source = replace(source, name=entry.name)
    if entry.method is None:
        return source
    return replace(source, method=entry.method, method_name=entry.method, training_seed=None)


def _named(agents: Agents) -> Iterator[tuple[str | None, AgentLike]]:
    if not isinstance(agents, Mapping):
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
    return agent.name if isinstance(agent, AgentSource) else name_of(agent)


def _located(agent: AgentLike, env_id: str) -> AgentSource:
    if isinstance(agent, str | os.PathLike):
        return locate_agent(agent, env_id)
    if isinstance(agent, AgentSource):
        return agent
    if isinstance(agent, Agent) and isinstance(agent.source, AgentSource):
        return agent.source  # It must be built anew, or it would go on reading its own env.
    if is_agent(agent):
        target: Any = agent
        return ObjectSource(name=name_of(agent), target=target)
    raise SettingError(f"{brief(agent)} is no agent: give a name, a path, a function or a class.")
