"""Finding the agent that a name stands for."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ninja_agents.agent import Agent, each_env
from ninja_agents.agent_source import AgentSource
from ninja_agents.baselines import Baseline, baselines_for, find_baseline
from ninja_agents.code_sources import ModuleSource, ScriptSource
from ninja_agents.extras import require_extra
from ninja_env import SettingError
from ninja_env.engine import brief
from ninja_env.envs import find_preset
from ninja_env.files import printable

_CALLABLE_NAME = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_FILE_AND_PART = re.compile(r"(.+?\.(?:py|zip)):(.+)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class BaselineSource(AgentSource):
    """A scripted agent."""

    agent_class: Baseline

    def build(self, env: Any) -> Agent:
        return self.agent_class(env)


def agent_words(env_id: str) -> list[str]:
    """Return the names of the agents that come with an id."""
    from ninja_agents.trained import PRETRAINED, pretrained_path

    preset = find_preset(env_id)
    shipped = [PRETRAINED] if pretrained_path(preset.id).is_file() else []
    return [*baselines_for(preset), *shipped]


def split_file(spelling: str) -> tuple[str, str | None]:
    """Split ``agent.py:name`` or ``model.zip:statistics.pkl`` into the file and the rest."""
    match = _FILE_AND_PART.fullmatch(spelling)
    return (spelling, None) if match is None or os.path.lexists(spelling) else (match[1], match[2])


def locate_agent(spelling: str | os.PathLike[str], env_id: str) -> AgentSource:
    """Like `find_agent`, but run none of the user's code. The source is not opened yet."""
    spelling = os.fspath(spelling)
    name = printable(spelling)
    source = _locate(spelling, name, env_id)
    return replace(source, spelling=spelling if name == spelling else None)


def _locate(spelling: str, name: str, env_id: str) -> AgentSource:
    from ninja_agents.trained import PRETRAINED, pretrained_path
    from ninja_agents.training import read_trained

    preset = find_preset(env_id)
    if (baseline := find_baseline(spelling, preset)) is not None:
        privileged = baseline.privileged
        return BaselineSource(name=name, built_in=True, privileged=privileged, agent_class=baseline)
    if spelling == PRETRAINED and spelling in agent_words(env_id):
        return replace(read_trained(name, pretrained_path(preset.id)), built_in=True)
    file, part = split_file(spelling)
    path = Path(file)
    if os.path.isfile(file) and path.suffix.lower() == ".py":  # noqa: PTH113
        return ScriptSource.read(name, path, part)
    if os.path.isfile(file) and path.suffix.lower() == ".zip":  # noqa: PTH113
        require_extra("train")
        from ninja_agents.trained.zipped import ZipSource

        return ZipSource.read(name, path, part)
    if os.path.exists(spelling):  # noqa: PTH110 (Path.exists raises for a very long text)
        return read_trained(name, Path(spelling))
    if _CALLABLE_NAME.fullmatch(spelling) and path.suffix != ".py":
        return ModuleSource(name=name, reference=spelling)
    raise SettingError(
        f"{preset.id} has no agent {brief(name)}, and there is no such file. Use one of "
        f"{', '.join(agent_words(env_id))}, a run folder, a .safetensors, SB3 .zip or .py file, "
        "or module:callable."
    )


def find_agent(spelling: str | os.PathLike[str], env_id: str) -> AgentSource:
    """Find an agent by name: a built-in one, a run folder, a file or ``module:callable``."""
    return locate_agent(spelling, env_id).opened(env_id)


def load(name: str | os.PathLike[str], env: Any) -> Agent:
    """Return the agent with this name, built for a single env or a vector env.

    Opening an SB3 ``.zip`` can run code, so open only files that you trust.
    """
    source = find_agent(name, each_env(env, "preset")[0].id)
    agent = source.build(env)
    agent.source = source
    return agent
