"""The base class of agents that have been found, but not yet built for an env."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from ninja_agents.agent import Agent


@dataclass(frozen=True, kw_only=True)
class AgentSource(ABC):
    """An agent that has not been built for an env yet.

    It holds the contents of the agent's files, so it can be sent to another machine.

    Attributes:
        name: The name that the user gave.
        observation: The ``obs_mode``, ``view`` and ``hide`` that it was trained on, if any.
        privileged: Whether it reads the whole map.
        method: A key shared by runs that differ only in their training seed, or ``None``.
        training_seed: The run's seed, so that copies of one run are not counted as several runs.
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
        """Build the agent for a single env or a vector env."""
