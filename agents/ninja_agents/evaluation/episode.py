"""The record of one evaluated episode."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ninja_env.engine import DIED, TIMEOUT, WON

OUTCOMES = (WON, DIED, TIMEOUT)
ERROR = "error"
"""The outcome of an episode that the agent failed to finish."""


@dataclass(frozen=True, slots=True)
class Mistake:
    """A move that lowered the best possible chance of winning.

    Attributes:
        step: The number of the step, counted from 1.
        action: What the agent did.
        q_values: The optimal value, Q*, of each action at that step.
    """

    step: int
    action: int
    q_values: tuple[float, ...]

    @property
    def cost(self) -> float:
        """The probability of winning that the move gave up."""
        return max(self.q_values) - self.q_values[self.action]


@dataclass(frozen=True, slots=True)
class Episode:
    """How one agent did on one seed: a row of ``episodes.csv``.

    Attributes:
        outcome: ``"won"``, ``"died"``, ``"timeout"`` or ``"error"``.
        total_reward: The undiscounted return.
        cause: Why the episode was lost. It is empty for a win.
        path_length: The shortest walk from the start to the exit, in games that have one.
        scores: What the game counts besides wins, such as ``levels_cleared``.
        actions: What the agent did, for a replay.
        optimum: The best possible probability of winning its level, if that was solved.
        regret: The total cost of its moves, plus any chance of winning that was still left when it
            reached the step limit.
        costliest: The move that cost most, or ``None`` if every move was optimal.
        level: Its index in the ``level_set``, if there is one.
        error: The traceback or the message, if the outcome is ``"error"``.
        tampered: Whether its actions lead to another ending when they are replayed.
        transcript: For each step of a `TextAgent`, what it was asked and what it replied.
    """

    agent: str
    seed: int
    outcome: str
    steps: int
    total_reward: float
    cause: str
    path_length: int | None
    actions: Sequence[int] = field(repr=False, hash=False)
    scores: Mapping[str, int] = field(default_factory=dict, hash=False)
    optimum: float | None = None
    regret: float | None = None
    costliest: Mistake | None = None
    level: int | None = None
    error: str = ""
    tampered: bool = False
    transcript: Sequence[Mapping[str, Any]] = field(default=(), repr=False, hash=False)

    @property
    def won(self) -> bool:
        return self.outcome == WON

    @property
    def invalid_replies(self) -> int:
        """How many replies in the transcript named no action."""
        return sum(not exchange.get("valid", True) for exchange in self.transcript)

    def unjudged(self) -> Episode:
        """Return the episode without its comparison with the optimum."""
        if self.regret is None:
            return self
        return replace(self, optimum=None, regret=None, costliest=None)
