"""The base class of agents that have been found, but not yet built for an env."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from ninja_agents.agent import Agent


@dataclass(frozen=True, kw_only=True)
class AgentSource(ABC):
    """An agent that has not been built for an env yet.

    It holds the contents of the agent's files, so it can be sent to another machine.

    Attributes:
        runs_code: Whether loading or playing it runs code that is not ours.
        name: What the results call it.
        spelling: What a command calls it, or ``None`` for an object that was passed from Python.
        built_in: Whether it comes with the id, as the baselines and ``pretrained`` do.
        observation: The ``obs_mode``, ``view`` and ``hide`` that it was trained on, if any.
        privileged: Whether it reads the whole map.
        method: A key shared by the runs of one method, or ``None``.
        method_name: The name that the user gave to its method, if any.
        training_seed: The run's seed, so that copies of one run are not counted as several runs.
        curve: Its run's validation win rate as (steps, win rate) pairs, if there is a run folder.
        fingerprint: A hash of its files, by which a resumed evaluation notices that they changed.
        warning: Why its results may mislead, if they may.
    """

    runs_code: ClassVar[bool] = False

    name: str
    spelling: str | None = None
    built_in: bool = False
    observation: dict[str, Any] = field(default_factory=dict)
    privileged: bool = False
    method: str | None = None
    method_name: str | None = None
    training_seed: int | None = None
    curve: tuple[tuple[int, float], ...] = ()
    fingerprint: str = ""
    warning: str = ""

    @abstractmethod
    def build(self, env: Any) -> Agent:
        """Build the agent for a single env or a vector env."""

    def hidden_fields(self, env_id: str) -> dict[str, Any]:
        """Return the fields that only running its code reveals, as plain values."""
        return {}

    def opened(self, env_id: str) -> AgentSource:
        """Return the source with all its fields. This may run its code."""
        return replace(self, **self.hidden_fields(env_id))
