"""From an agent's name to the agent."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from ninja_agents.agent import Agent, each_env
from ninja_agents.baselines import Baseline, baselines_for, find_baseline
from ninja_agents.custom import CustomAgent, import_callable
from ninja_env import SettingError
from ninja_env.engine import brief
from ninja_env.envs import find_preset

PRETRAINED = "pretrained"
_CALLABLE_NAME = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


@dataclass(frozen=True, kw_only=True)
class AgentSource(ABC):
    """An agent before it has an env. It holds its files' contents, so it can go to another machine.

    Attributes:
        name: What the user called it.
        observation: The ``obs_mode`` and ``view`` that it was trained on, if it was trained.
        privileged: Whether it reads the whole map.
        method: Equal for runs that differ only in their training seed; ``None`` if unknown.
        training_seed: That seed, so that copies of one run are not counted as several.
        curve: Its run's validation win rate as (steps, win rate) pairs, if there is a run folder.
    """

    name: str
    observation: dict[str, Any] = field(default_factory=dict)
    privileged: bool = False
    method: str | None = None
    training_seed: int | None = None
    curve: tuple[tuple[int, float], ...] = ()

    @abstractmethod
    def build(self, env: Any) -> Agent:
        """The agent for a single or a vector env."""


@dataclass(frozen=True, kw_only=True)
class BaselineSource(AgentSource):
    """A scripted agent."""

    agent_class: Baseline

    def build(self, env: Any) -> Agent:
        return self.agent_class(env)


@dataclass(frozen=True, kw_only=True)
class CallableSource(AgentSource):
    """A user's ``module:callable``, imported where it is built."""

    def build(self, env: Any) -> Agent:
        return CustomAgent(env, import_callable(self.name))


def agent_words(env_id: str) -> list[str]:
    """The agents that come with an id."""
    from ninja_agents.trained.sources import pretrained_path

    preset = find_preset(env_id)
    shipped = [PRETRAINED] if pretrained_path(preset.id).is_file() else []
    return [*baselines_for(preset), *shipped]


def find_agent(name: str | PathLike[str], env_id: str) -> AgentSource:
    """Read whatever a name stands for: a word, a run folder, a file, or ``module:callable``."""
    from ninja_agents.trained.sources import pretrained_path, read_trained

    name = fspath(name)
    preset = find_preset(env_id)
    baseline = find_baseline(name, preset)
    if baseline is not None:
        return BaselineSource(name=name, privileged=baseline.privileged, agent_class=baseline)
    if name == PRETRAINED and name in agent_words(env_id):
        return read_trained(name, pretrained_path(preset.id), preset.id)
    if name and Path(name).exists():
        return read_trained(name, Path(name), preset.id)
    if _CALLABLE_NAME.fullmatch(name):
        privileged = bool(getattr(import_callable(name), "privileged", False))
        return CallableSource(name=name, privileged=privileged)
    raise SettingError(
        f"{preset.id} has no agent {brief(name)}, and there is no such file. Use one of "
        f"{', '.join(agent_words(env_id))}, a run folder, a .safetensors or SB3 .zip file, "
        "or module:callable."
    )


def load(name: str | PathLike[str], env: Any) -> Agent:
    """The agent with this name, for a single or a vector env. An SB3 ``.zip`` can run code."""
    return find_agent(name, each_env(env, "preset")[0].id).build(env)
