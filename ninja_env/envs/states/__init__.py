"""All the states of a small level: the solver's table, and ``obs_mode="discrete"``."""

from ninja_env.envs.states.discrete import DiscreteObserver
from ninja_env.envs.states.exploring import MAX_STATES, check_size, explore, placements
from ninja_env.envs.states.table import SolverLimitError, Transitions, TransitionTable
