"""The exact optimum of a small level. docs/solver.md is the manual."""

from ninja_agents.solver._errors import SolverLimitError
from ninja_agents.solver._exploring import MAX_STATES, transition_table
from ninja_agents.solver._iteration import value_iteration
from ninja_agents.solver._solution import Solution, solve
from ninja_agents.solver._table import TransitionTable
from ninja_agents.solver._value_map import ValueMap, value_map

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
