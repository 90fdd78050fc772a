"""Solutions kept for a while, since an evaluation's agents all meet the same levels."""

from __future__ import annotations

from typing import Any

from ninja_agents.solver.exploring import MAX_STATES, explore
from ninja_agents.solver.solution import Solution, solution_of
from ninja_env.engine import Game, state_key

_MOST_STATES = 60_000


class SolutionMemory:
    """The latest solutions of one id. A key does not cover a game's code, so none is global."""

    def __init__(self) -> None:
        self._solutions: dict[Any, Solution] = {}

    def solve(self, game: Game) -> Solution:
        """The solution that starts from a game's present state."""
        solutions, key = self._solutions, state_key(game)
        solution = solutions.pop(key, None) or solution_of(explore([game], MAX_STATES))
        solutions[key] = solution
        while sum(each.table.n_states for each in solutions.values()) > _MOST_STATES:
            del solutions[next(iter(solutions))]
        return solution
