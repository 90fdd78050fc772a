"""The best possible play of one level, by value iteration."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.solver.exploring import MAX_STATES, explore, transition_table
from ninja_agents.solver.table import SolverLimitError, TransitionTable
from ninja_env import SettingError
from ninja_env.engine import Game, brief, real_number, state_key

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TIE = 1e-10
"""Probabilities, or expected steps, that are closer than this count as equal."""

Values = NDArray[np.float64]

_TOLERANCE = 1e-14
_MAX_SWEEPS = 100_000
_MOST_CACHED_STATES = 60_000


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The optimal policy and values when only winning counts, with no discount or step limit.

    Attributes:
        values: V*, the best possible probability of winning, by state. It is 0 in the two
            terminal states, since nothing more can be won there.
        q_values: Q*, that probability after each action (column) in each state (row).
        policy: The best action by state: of those most likely to win, the one with the fewest
            expected steps.
        steps: How many more steps that policy takes on average, by state. It is infinite where
            the episode may never end.
    """

    table: TransitionTable
    values: Values
    q_values: Values
    policy: NDArray[np.intp]
    steps: Values

    @property
    def win_probability(self) -> float:
        """The best possible probability of winning from the start."""
        return float(self.values[self.table.start])

    @property
    def expected_steps(self) -> float:
        """The mean length of an optimal episode, won or lost."""
        return float(self.steps[self.table.start])

    def __repr__(self) -> str:
        return f"<Solution of {self.table.n_states:,} states: wins {self.win_probability:.2%}>"


def solve(env: gym.Env[Any, Any], *, max_states: int = MAX_STATES) -> Solution:
    """Solve the level of an env from its present state. The env is left as it is."""
    return solution_of(transition_table(env, max_states=max_states))


def solution_of(table: TransitionTable) -> Solution:
    """Maximise the probability of winning, then break ties by the fewest expected steps."""
    wins = table.stacked[:, [table.won]].toarray().reshape(table.n_states, -1)
    wins[table.won] = 0.0
    q_values = best_q_values(table, wins).clip(max=1.0)
    values = q_values.max(axis=1)
    # Waiting is often as safe as moving, so without a cost for each step the policy could loop.
    costs = np.where(q_values >= values[:, None] - TIE, -1.0, -np.inf)
    is_end = np.isin(np.arange(table.n_states), (table.won, table.lost))
    is_stuck = ~_leads_to(is_end, table.stacked)  # For example, if every attack misses.
    costs[is_end | is_stuck] = 0.0
    steps = -best_q_values(table, costs)
    fewest = steps.min(axis=1)
    # Near-ties go to the first action, so that rounding cannot make machines play differently.
    policy = (steps <= fewest[:, None] * (1 + TIE)).argmax(axis=1)
    chosen = table.stacked[np.arange(table.n_states) * table.n_actions + policy]
    return Solution(
        table, values, q_values, policy, np.where(_leads_to(is_stuck, chosen), np.inf, abs(fewest))
    )


def _leads_to(found: NDArray[np.bool_], choices: csr_array) -> NDArray[np.bool_]:
    """Mark the states that can reach a state in ``found``.

    ``choices`` is a transition matrix with one or more rows for each state.
    """
    while True:
        more: NDArray[np.bool_] = found | (choices @ found).reshape(len(found), -1).any(axis=1)
        if (more == found).all():
            return found
        found = more


def value_iteration(table: TransitionTable, gamma: float) -> tuple[Values, Values]:
    """Return V* and Q* for the table's rewards, with the discount ``gamma``."""
    if not isinstance(table, TransitionTable):
        raise SettingError(f"table={brief(table)}: pass a TransitionTable, such as solution.table.")
    q_values = best_q_values(table, table.rewards, real_number("gamma", gamma, 0, 1))
    return q_values.max(axis=1), q_values


def best_q_values(table: TransitionTable, rewards: Values, gamma: float = 1.0) -> Values:
    """Return Q* for any rewards by state and action. A reward of ``-inf`` forbids an action."""
    # The rows are grouped by action, because NumPy's maximum over a short last axis is slow.
    order = np.arange(rewards.size).reshape(rewards.shape).T.ravel()
    onward, gains = gamma * table.stacked[order], rewards.T.ravel()
    values = np.zeros(table.n_states)
    for _ in range(_MAX_SWEEPS):
        q_values = (gains + onward @ values).reshape(table.n_actions, -1)
        before, values = values, q_values.max(axis=0)
        if abs(values - before).max() <= _TOLERANCE * max(1.0, abs(values).max()):
            return np.ascontiguousarray(q_values.T, float)
    raise SolverLimitError(
        f"Value iteration has not settled after {_MAX_SWEEPS:,} sweeps, because episodes can "
        "last almost for ever. Use a lower miss_chance, or for value_iteration a lower gamma."
    )


class SolutionMemory:
    """Caches the latest solutions for one id, since the agents in an evaluation share its levels.

    The cache is not global, because two games with different rules can have the same state key.
    """

    def __init__(self) -> None:
        self._solutions: dict[Any, Solution] = {}

    def solve(self, game: Game) -> Solution:
        """Return the solution from a game's current state."""
        solutions, key = self._solutions, state_key(game)
        solution = solutions.pop(key, None) or solution_of(explore([game], MAX_STATES))
        solutions[key] = solution
        while sum(each.table.n_states for each in solutions.values()) > _MOST_CACHED_STATES:
            del solutions[next(iter(solutions))]
        return solution
