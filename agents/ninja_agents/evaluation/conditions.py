"""The conditions under which all the agents of an evaluation play."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import gymnasium as gym

from ninja_agents.agent_source import AgentSource
from ninja_agents.environments import portable_settings
from ninja_env import SettingError
from ninja_env.engine import real_number, whole_number
from ninja_env.envs import STEP_LIMIT, find_preset, level_names, step_limit_for
from ninja_env.files import printable

_MOST_STEPS = 10**9


@dataclass(frozen=True)
class Limits:
    """What an isolated agent may use."""

    move_seconds: float = 1.0
    memory_mb: int = 2048

    def __post_init__(self) -> None:
        real_number("move_seconds", self.move_seconds, 0.001, 86_400)
        whole_number("memory_mb", self.memory_mb, 100, 10**7)

    @property
    def load_seconds(self) -> float:
        return max(30.0, 10 * self.move_seconds)


@dataclass(frozen=True)
class Conditions:
    """The env and the way of choosing actions.

    Attributes:
        settings: The env keywords that were asked for, apart from the split.
        greedy: Whether agents take their likeliest action rather than sampling one.
        regret: Whether each level is solved, so that moves can be compared with the optimum.
        limits: Those of each agent's process, or ``None`` if the agents are not isolated.
        level_names: The file name of each level, if the settings give a ``level_set``.
    """

    env_id: str
    split: str
    settings: Mapping[str, Any]
    greedy: bool
    regret: bool = False
    limits: Limits | None = None
    level_names: Sequence[str] = field(init=False, repr=False, compare=False)
    _portable: Mapping[str, Any] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for keyword in ("split", "render_mode", "preset"):
            if keyword in self.settings:
                raise SettingError(f"settings has {keyword!r}, which evaluate sets: leave it out.")
        object.__setattr__(self, "_portable", portable_settings(self.env_id, self.settings))
        level_set = self.settings.get("level_set")
        names = () if level_set is None else level_names(level_set)
        object.__setattr__(self, "level_names", [printable(name) for name in names])

    @cached_property
    def step_limit(self) -> int:
        limit = step_limit_for(self.env_id, self._portable)
        # An agent can loop forever, so an evaluation must have a step limit.
        return whole_number(STEP_LIMIT, limit, 1, _MOST_STEPS)

    @property
    def sampling(self) -> str:
        return "greedy" if self.greedy else "sampled"

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords for ``gym.make`` that determine the episodes."""
        return {**self._portable, "split": self.split, STEP_LIMIT: self.step_limit}

    def observation_for(self, source: AgentSource) -> dict[str, Any]:
        """The keywords that an agent plays with in place of ours: those that it was trained on."""
        # Hiding is an experiment, so an agent that does not fit must be refused, and not spared it.
        fixed = {"hide"} & self.settings.keys()
        return {name: value for name, value in source.observation.items() if name not in fixed}

    def make_env(self, source: AgentSource | None = None) -> gym.Env[Any, Any]:
        """Make the env, for one agent if it is given."""
        keywords = {**self.keywords, **({} if source is None else self.observation_for(source))}
        return gym.make(find_preset(self.env_id).id, disable_env_checker=True, **keywords)
