"""The best possible play of one level."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.solver._exploring import MAX_STATES, explore, transition_table
from ninja_agents.solver._iteration import Values, best_q_values
from ninja_agents.solver._table import TransitionTable
from ninja_env.engine import Game
from ninja_env.engine._state_key import state_key

TIE = 1e-10
"""Probabilities, or expected steps, that are closer than this count as equal."""

_STATES_REMEMBERED = 60_000


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The optimum when only winning counts: undiscounted, and with no step limit.

    Attributes:
        values: V*, the best possible probability of winning, by state. At either end it is 0,
            since nothing more can be won there.
        q_values: Q*, the same after each action (column) in each state (row).
        policy: The best action by state: of those most likely to win, the one with the fewest
            expected steps.
        steps: How many more steps that policy takes on average, by state.
    """

    table: TransitionTable
    values: Values
    q_values: Values
    policy: NDArray[np.intp]
    steps: Values

    @property
    def win_probability(self) -> float:
        """The best possible, from the start."""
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
    """First the best chances, then the quickest way that keeps them."""
    wins = table._stacked[:, [table.won]].toarray().reshape(table.n_states, -1)
    wins[table.won] = 0.0
    q_values = best_q_values(table, wins).clip(max=1.0)
    values = q_values.max(axis=1)
    # Waiting for ever is often as safe as going on, so the chances alone would allow a loop.
    costs = np.where(q_values >= values[:, None] - TIE, -1.0, -np.inf)
    is_final = ~_can_end(table)
    is_final[[table.won, table.lost]] = True
    costs[is_final] = 0.0
    steps = -best_q_values(table, costs)
    fewest = steps.min(axis=1)
    # The first of equals, whatever the rounding, so that all machines play alike.
    policy = (steps <= fewest[:, None] * (1 + TIE)).argmax(axis=1)
    return Solution(table, values, q_values, policy, abs(fewest))


def _can_end(table: TransitionTable) -> NDArray[np.bool_]:
    """From which states any play at all can win or lose. If nobody can hit, there are others."""
    found = np.zeros(table.n_states, np.bool_)
    found[[table.won, table.lost]] = True
    while True:
        more: NDArray[np.bool_] = (table._stacked @ found).reshape(len(found), -1).any(axis=1)
        if (more == found).all():
            return found
        found = more


_remembered: dict[Any, Solution] = {}


def remembered_solution(game: Game) -> Solution:
    """Solve a game, unless that was done lately: an evaluation's agents all meet the same levels.

    Its table's rewards may be another env's.
    """
    key = state_key(game.dungeon)
    solution = _remembered.pop(key, None) or solution_of(explore([game], MAX_STATES))
    _remembered[key] = solution
    while sum(each.table.n_states for each in _remembered.values()) > _STATES_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    return solution
