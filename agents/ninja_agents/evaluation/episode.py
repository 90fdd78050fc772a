"""One episode: `play_episode` plays it, `with_regret` judges its moves, an `Episode` holds it."""

from __future__ import annotations

import os
import sys
import traceback
from array import array
from asyncio import CancelledError
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from typing import Any

import gymnasium as gym
import numpy as np

import ninja_agents
import ninja_env
from ninja_agents.agent import Agent
from ninja_agents.solver import TIE, RegretMeter, SolutionMemory
from ninja_agents.text import ServiceError
from ninja_env.engine import DIED, TIMEOUT, WON, Game, SettingError, Tile, whole_number
from ninja_env.envs import NinjaEnv, ninja_env_of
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
_LOOPING_SHARE = 0.25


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


def play_episode(
    name: str, agent: Agent, env: gym.Env[Any, Any], seed: int, greedy: bool, keep_going: bool
) -> Episode:
    """Play one episode. With ``keep_going``, what the agent raises becomes its outcome."""
    observation, _ = env.reset(seed=seed)
    game, to_game = ninja_env_of(env).game, ninja_env_of(env).action_map.to_game
    distance, actions, total_reward = game.path_length(), array("H"), 0.0
    level, visited, last_discovery = game.dungeon, {game.dungeon.player.cell}, 0
    state, episode_start, under_way = None, np.ones(1, np.bool_), np.zeros(1, np.bool_)
    terminated = truncated = False
    action: Any = 0
    failure = None
    try:
        agent.seed(game.seed)
        while not (terminated or truncated):
            action, state = agent.predict(observation, state, episode_start, greedy)
            observation, reward, terminated, truncated, _ = env.step(action)
            episode_start = under_way
            actions.append(to_game[int(action)])
            total_reward += float(reward)
            if game.dungeon is not level:
                level, visited = game.dungeon, set()
            if level.player.cell not in visited:
                visited.add(level.player.cell)
                last_discovery = len(actions)
    except AGENT_FAILURES as error:
        if isinstance(error, BrokenPipeError) and _mute_closed_output():
            return play_episode(name, agent, env, seed, greedy, keep_going)
        if not keep_going or isinstance(error, ServiceError):
            where = f"Agent {name!r}, seed {seed}, step {len(actions) + 1}"
            if isinstance(error, SettingError):
                raise SettingError(f"{where}: {error}") from error
            if isinstance(error, ServiceError):
                raise type(error)(f"{where}: {error}") from error.__cause__
            error.add_note(f"{where}.")
            raise
        try:
            checked_action(action, len(to_game))
            failure = AgentError.of(error)
        except AgentError as invalid:
            failure = invalid

    if failure is not None:
        outcome, cause = ERROR, failure.cause
    elif not terminated:
        is_looping = len(actions) - last_discovery >= _LOOPING_SHARE * len(actions)
        outcome, cause = TIMEOUT, "looping" if is_looping else "timed out"
    else:
        outcome, cause = (WON, "") if game.won else (DIED, _cause_of_death(game))
    return Episode(
        *(name, seed, outcome, len(actions), total_reward, cause, distance, actions),
        scores=game.named_scores(),
        level=game.text_level_index if game.rules.is_level_set else None,
        error="" if failure is None else sys.intern(failure.text),
        transcript=agent.transcript(),
    )


def _mute_closed_output() -> bool:
    """An agent that prints is not to blame if our reader has left, as ``head`` does."""
    try:
        print(flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return True
    return False


def _cause_of_death(game: Game) -> str:
    """Return what killed the player, or ``lost`` if the rules ended the game with it alive."""
    killer = game.dungeon.killer()
    if killer is None:
        return "lost" if game.dungeon.player.in_play else "died"
    is_trap = isinstance(killer, Tile) and killer.hazardous
    return "trapped" if is_trap else f"killed by {killer.name}"


def with_regret(row: Episode, env: NinjaEnv, memory: SolutionMemory) -> Episode:
    """Replay an episode, and add up the win probability that each of its moves lost."""
    env.game.reset(row.seed)
    meter, mistakes = RegretMeter(env.game, env.step_limit, memory), []
    for step, action in enumerate(row.actions, 1):
        if (move := Mistake(step, action, meter.q_values())).cost > TIE:
            mistakes.append(move)
        env.game.step(action)
    forfeited = max(meter.q_values())  # An agent that has failed gives up what it could still win.
    invalid = {step for step, each in enumerate(row.transcript, 1) if not each.get("valid", True)}
    own = [move for move in mistakes if move.step not in invalid]
    invalid_regret = sum((move.cost for move in mistakes if move.step in invalid), 0.0)
    return replace(
        row,
        optimum=meter.solution.win_probability,
        regret=sum(move.cost for move in mistakes) + forfeited,
        invalid_regret=invalid_regret if row.transcript else None,
        costliest=max(own, key=lambda move: move.cost, default=None),
    )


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
        text = _shortened("".join(report.format()))
        return cls(f"raised {printable(type(error).__name__)}", text)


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


def episode_table(rows: Sequence[Episode], task_first: bool = False) -> Iterator[Sequence[Any]]:
    """Yield the heading and the rows of ``episodes.csv``."""
    notes = ["invalid_replies"] * any(row.transcript for row in rows)
    notes += ["invalid_regret"] * any(row.invalid_regret is not None for row in rows)
    notes += ["error"] * any(row.error for row in rows)
    examples = {row.task: row for row in rows}.values()
    columns = [*dict.fromkeys(name for row in examples for name in _cells(row)), *notes]
    columns.insert(0 if task_first else len(columns), "task")
    yield columns
    for row in rows:
        cells = _cells(row) | {name: getattr(row, name) for name in (*notes, "task")}
        yield [round(x, _DIGITS) if isinstance(x, float) else x for x in map(cells.get, columns)]


def _cells(row: Episode) -> dict[str, Any]:
    """Return the cells of the columns that its task has."""
    cells: dict[str, Any] = {"agent": row.agent, "seed": row.seed, "outcome": row.outcome}
    cells |= {"steps": row.steps, "return": row.total_reward, "cause": row.cause}
    cells |= {"path_length": row.path_length} | ({} if row.level is None else {"level": row.level})
    cells |= row.scores
    if row.regret is not None:
        step = row.costliest and row.costliest.step
        cells |= {"optimum": row.optimum, "regret": row.regret, "costliest_step": step}
    return cells
