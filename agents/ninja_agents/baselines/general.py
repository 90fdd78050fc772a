"""The agents that are written for no game in particular."""

from __future__ import annotations

import heapq
import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Prediction, each_env
from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_agents.solver import MAX_STATES, Solution, SolutionMemory, SolverLimitError, check_size
from ninja_env import SettingError
from ninja_env.engine import DIRECTIONS, UP, Dungeon, Game, clone
from ninja_env.envs import NO_LIMIT, TINY_ID, step_limit_of


class RandomAgent(Agent):
    """Picks uniformly among the unmasked actions, even when asked to be deterministic."""

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        masks = self.action_masks(action_masks)
        return self.shaped((masks + self.rng.random(masks.shape)).argmax(axis=1), obs), None


class SubgoalPlanner(ScriptedAgent):
    """Walks to the piece that ``game.subgoal()`` gives. Standing on it, it takes the last action.

    Of the ways over the fewest hazards it takes the shortest, as a constrained learner should.
    """

    def choose(self, game: Any, slot: int = 0) -> int:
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


class Optimal(ScriptedAgent):
    """Solves each level that it meets, in any game whose levels are small enough.

    Attributes:
        memory: The cache of its latest solutions.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        sample = clone(each_env(env, "game")[0])
        sample.reset(0)
        try:
            check_size(sample, MAX_STATES)
        except SolverLimitError:
            raise SettingError(
                f"{each_env(env, 'preset')[0].id} has no agent 'optimal', since its levels have "
                f"too many states. Use {TINY_ID}, or a small text level."
            ) from None
        self.memory = SolutionMemory()
        self._in_play: dict[int, Solution] = {}
        self._last_slot = math.inf

    def choose(self, game: Game, slot: int = 0) -> int:
        if slot <= self._last_slot:  # This is a new step, and a limit may have changed.
            env, is_single = self.env, isinstance(self.env, gym.Env)
            self._limits = [step_limit_of(env)] if is_single else each_env(env, "step_limit")
        solution, limit, self._last_slot = self._in_play.get(slot), self._limits[slot], slot
        left = None if limit == NO_LIMIT else max(1, limit - int(game.steps))
        state = None if solution is None else solution.table.find_state(game)
        if solution is None or state is None or not solution.covers(left):
            self._in_play[slot] = solution = self.memory.solve(game, left)
            state = solution.table.start
        return solution.at(state, left)[1]
