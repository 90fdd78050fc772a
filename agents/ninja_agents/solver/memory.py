"""A cache of solutions, because all the agents in an evaluation play the same levels."""

from __future__ import annotations

from typing import Any

from ninja_agents.solver.exploring import MAX_STATES, explore
from ninja_agents.solver.solution import Solution, solution_of
from ninja_env.engine import Game, state_key

_MOST_STATES = 60_000


class SolutionMemory:
    """Caches the latest solutions for one id.

    The cache is not global, because two games with different rules can have the same state key.
    """

    def __init__(self) -> None:
        self._solutions: dict[Any, Solution] = {}

    def solve(self, game: Game) -> Solution:
        """Return the solution from a game's current state."""
        solutions, key = self._solutions, state_key(game)
        solution = solutions.pop(key, None) or solution_of(explore([game], MAX_STATES))
        solutions[key] = solution
        while sum(each.table.n_states for each in solutions.values()) > _MOST_STATES:
            del solutions[next(iter(solutions))]
        return solution
