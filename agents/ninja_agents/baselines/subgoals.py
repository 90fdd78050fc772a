"""The agent that plays any game which can say where to go next."""

from __future__ import annotations

import heapq
from typing import Any

from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_env.engine import DIRECTIONS, UP, Dungeon


class SubgoalPlanner(ScriptedAgent):
    """Walks to the piece that ``game.subgoal()`` gives. Standing on it, it takes the last action.

    Of the ways over the fewest hazards it takes the shortest, as a constrained learner should.
    """

    def choose(self, game: Any) -> int:
        goal = game.subgoal()
        if goal.cell == game.dungeon.player.cell:
            return len(game.action_names()) - 1
        return _first_step(game.dungeon, goal.cell)


def _first_step(dungeon: Dungeon, goal: int) -> int:
    """Search from the goal, which may be solid, by hazards and then by steps."""
    start, neighbour = dungeon.player.cell, dungeon.grid.neighbour
    frontier, reached = [(0, 0, goal)], {goal}
    while frontier:
        hazards, steps, cell = heapq.heappop(frontier)
        for way in DIRECTIONS:
            if neighbour(start, way) == cell:
                return way
            other = neighbour(cell, way)
            if other not in reached and dungeon.is_free(other):
                reached.add(other)
                heapq.heappush(frontier, (hazards + dungeon.is_hazardous(other), steps + 1, other))
    return UP  # There is no way, so any action is as good as another.
