"""Solves a small level exactly. See docs/solver.md."""

from ninja_agents.solver.map_of_values import ARROWS, ValueMap, value_map
from ninja_agents.solver.solution import (
    TIE,
    RegretMeter,
    Solution,
    SolutionMemory,
    solve,
    transition_table,
    value_iteration,
)
from ninja_env.envs.states import MAX_STATES, SolverLimitError, TransitionTable, check_size

__all__ = [
    "MAX_STATES",
    "Solution",
    "SolverLimitError",
    "TransitionTable",
    "ValueMap",
    "solve",
    "transition_table",
    "value_iteration",
    "value_map",
]
