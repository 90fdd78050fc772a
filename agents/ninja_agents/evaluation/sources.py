"""Finding the source of each agent that a caller lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

from ninja_agents.agent import Agent
from ninja_agents.agent_source import AgentSource
from ninja_agents.custom import CustomAgent, import_callable, name_of
from ninja_agents.sources import CallableSource, find_agent
from ninja_env import SettingError
from ninja_env.engine import brief

AgentLike: TypeAlias = str | PathLike[str] | AgentSource | Callable[..., Any]
"""An agent's name, its source, or a user's function or class."""


@dataclass(frozen=True, kw_only=True)
class CodeSource(AgentSource):
    """Holds a user's function or class itself, so that a worker can run it without its file."""

    target: Callable[..., Any]

    def build(self, env: Any) -> Agent:
        return CustomAgent(env, self.target)


def find_sources(agents: AgentLike | Iterable[AgentLike], env_id: str) -> tuple[AgentSource, ...]:
    """Return the sources of one or more agents, which must have different names."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        agents = [agents]
    sources = tuple(_source_of(agent, env_id) for agent in agents)
    if not sources:
        raise SettingError("There is no agent to evaluate: name at least one, such as 'random'.")
    name, count = Counter(source.name for source in sources).most_common(1)[0]
    if count > 1:
        raise SettingError(f"Agent {brief(name)} is listed {count} times: list each agent once.")
    return sources


def _source_of(agent: AgentLike, env_id: str) -> AgentSource:
    if isinstance(agent, (str, PathLike)):
        agent = find_agent(agent, env_id)
    if isinstance(agent, CallableSource):
        return _code_source(agent.name, import_callable(agent.name))
    if isinstance(agent, AgentSource):
        return agent
    if callable(agent) or hasattr(agent, "predict"):
        return _code_source(name_of(agent), agent)
    raise SettingError(f"{brief(agent)} is no agent: give a name, a path, a function or a class.")


def _code_source(name: str, target: Callable[..., Any]) -> CodeSource:
    privileged = bool(getattr(target, "privileged", False))
    return CodeSource(name=name, privileged=privileged, target=target)
