"""The record of one evaluated episode, and of an agent's failure in it."""

from __future__ import annotations

import traceback
from asyncio import CancelledError
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import Any

import numpy as np

import ninja_agents
import ninja_env
from ninja_env.engine import DIED, TIMEOUT, WON, SettingError, whole_number
from ninja_env.files import printable

OUTCOMES = (WON, DIED, TIMEOUT)
ERROR = "error"
"""The outcome of an episode that the agent failed to finish."""
NOT_LOADED = "not loaded"
AGENT_FAILURES = (Exception, SystemExit, CancelledError, GeneratorExit)
"""What an agent may raise. Ctrl-C is the user's."""

_LONGEST_TEXT = 4000
_PLUMBING = (*ninja_agents.__path__, *ninja_env.__path__, "<frozen")
_DIGITS = 9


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
        regret: The total cost of its moves, plus any chance of winning that it left by failing.
        invalid_regret: The part of that which came from moves that stood in for invalid replies.
        costliest: The agent's own move that cost most, or ``None`` if all were optimal.
        level: Its index in the ``level_set``, if there is one.
        error: The traceback or the message, if the outcome is ``"error"``.
        tampered: Always false, since an agent gets only a copy of the env.
        transcript: For each step of a `TextAgent`, what it was asked and what it replied.
        task: The id that it was played on or, in a sweep, a text such as ``size=11``.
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
    task: str = field(default="", compare=False)
    # What loading showed of an agent that was opened only to play, as fields of its spec.
    revealed: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    invalid_regret: float | None = None

    @property
    def won(self) -> bool:
        return self.outcome == WON

    @property
    def invalid_replies(self) -> int:
        """How many replies in the transcript named no action."""
        return sum(not exchange.get("valid", True) for exchange in self.transcript)

    def cells(self) -> dict[str, Any]:
        """Return its row of ``episodes.csv``, without the columns that do not apply to it."""
        cells: dict[str, Any] = {"agent": self.agent, "seed": self.seed, "outcome": self.outcome}
        cells |= {"steps": self.steps, "return": round(self.total_reward, _DIGITS)}
        cells |= {"cause": self.cause, "path_length": self.path_length}
        cells |= {**({} if self.level is None else {"level": self.level}), **self.scores}
        if self.optimum is not None and self.regret is not None:
            cells |= {
                "optimum": round(self.optimum, _DIGITS),
                "regret": round(self.regret, _DIGITS),
            }
            cells["costliest_step"] = self.costliest and self.costliest.step
        return cells


def episode_table(rows: Sequence[Episode], task_first: bool = False) -> Iterator[Sequence[Any]]:
    """Yield the heading and the rows of ``episodes.csv``."""
    notes = ["invalid_replies"] * any(row.transcript for row in rows)
    notes += ["invalid_regret"] * any(row.invalid_regret is not None for row in rows)
    notes += ["error"] * any(row.error for row in rows)
    examples = {row.task: row for row in rows}.values()
    columns = [*dict.fromkeys(name for row in examples for name in row.cells()), *notes]
    columns.insert(0 if task_first else len(columns), "task")
    yield columns
    for row in rows:
        cells = row.cells() | {name: getattr(row, name) for name in (*notes, "task")}
        cells["invalid_regret"] = row.invalid_regret and round(row.invalid_regret, _DIGITS)
        yield [cells.get(name) for name in columns]


class AgentError(RuntimeError):
    """A failure that is known only as text, since it happened earlier or in another process.

    Attributes:
        cause: A few words for the episode's ``cause``.
    """

    def __init__(self, cause: str, text: str) -> None:
        super().__init__(cause, text)
        self.cause, self.text = cause, text

    def __str__(self) -> str:
        return self.text

    @classmethod
    def of(cls, error: BaseException) -> AgentError:
        """Describe what an agent raised. The traceback begins in the agent's own code."""
        if isinstance(error, AgentError):
            return error
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = dropwhile(lambda line: line.filename.startswith(_PLUMBING), report.stack)
        if isinstance(error, SettingError) and not report.stack:
            return cls("refused", _shortened(str(error)))
        return cls(
            f"raised {printable(type(error).__name__)}", _shortened("".join(report.format()))
        )


def _shortened(text: str) -> str:
    text, half = printable(text.rstrip()), _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n...\n{text[-half:]}"


def checked_action(action: Any, count: int) -> int:
    """Return an agent's action as a plain ``int``, or raise `AgentError`."""
    try:
        if isinstance(action, np.ndarray) and not action.ndim:
            action = action.item()  # The message should show what the agent returned.
        return whole_number("action", action, 0, count - 1)
    except SettingError as error:
        raise AgentError("invalid action", f"The agent returned {error}") from None
