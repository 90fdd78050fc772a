"""Value iteration."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ninja_agents.solver.errors import SolverLimitError
from ninja_agents.solver.table import TransitionTable
from ninja_env import SettingError
from ninja_env.engine import brief, real_number

Values = NDArray[np.float64]

_TOLERANCE = 1e-14
_MAX_SWEEPS = 100_000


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
