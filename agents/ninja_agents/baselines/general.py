"""The baselines that are written for no game in particular, and finding an id's by name."""

from __future__ import annotations

import heapq
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from ninja_agents.agent import Agent, each_env
from ninja_agents.custom import import_callable, parameter_names
from ninja_agents.generators import fixed_generators
from ninja_agents.solver import MAX_STATES, Solution, SolutionMemory, SolverLimitError, check_size
from ninja_env.engine import (
    DIRECTIONS,
    OUR_PACKAGES,
    UP,
    Game,
    SettingError,
    clone,
    known_names,
    whole_number,
)
from ninja_env.envs import NO_LIMIT, TINY_ID, Preset, step_limit_of


class RandomAgent(Agent):
    """Picks uniformly among the unmasked actions, even when asked to be deterministic."""

    def act(self, obs: Any, state: Any, starts: Any, greedy: bool, masks: Any) -> tuple[Any, Any]:
        masks = self.action_masks(masks)
        return (masks + self.rng.random(masks.shape)).argmax(axis=1), None


class ScriptedAgent(Agent, ABC):
    """Ignores the observation and reads each env's game. It never looks at the dice."""

    privileged = True

    def act(self, obs: Any, state: Any, starts: Any, greedy: bool, masks: Any) -> tuple[Any, Any]:
        games = each_env(self.env, "game")
        if not all(game.started for game in games):
            raise ResetNeeded("There is no game yet: call reset() before predict().")
        actions = [
            0 if game.over else self._action_maps[slot].from_game(self.choose(game, slot))
            for slot, game in enumerate(games)
        ]
        return actions, None

    @abstractmethod
    def choose(self, game: Any, slot: int = 0) -> int:
        """Return the action for one game that is not over. ``slot`` is the index of its env."""


class SubgoalPlanner(ScriptedAgent):
    """Walks to the piece that ``game.subgoal()`` gives. Standing on it, it takes the last action.

    Of the ways over the fewest hazards it takes the shortest, as a constrained learner should.
    """

    def choose(self, game: Any, slot: int = 0) -> int:
        dungeon, goal = game.dungeon, game.subgoal().cell
        start, neighbour = dungeon.player.cell, dungeon.grid.neighbour
        if goal == start:
            return len(game.action_names()) - 1
        frontier, reached = [(0, 0, goal)], {goal}  # The goal may be solid, so it searches back.
        while frontier:
            hazards, steps, cell = heapq.heappop(frontier)
            for way in DIRECTIONS:
                if neighbour(start, way) == cell:
                    return way
                other = neighbour(cell, way)
                if other not in reached and dungeon.is_free(other):
                    reached.add(other)
                    met = hazards + dungeon.is_hazardous(other)
                    heapq.heappush(frontier, (met, steps + 1, other))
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


class _Script(ScriptedAgent):
    """Wraps a user's function that takes the game and returns an action's number or name."""

    def __init__(self, env: Any, script: Callable[[Game], Any], privileged: bool) -> None:
        super().__init__(env)
        self._script, self.privileged = script, privileged

    def choose(self, game: Game, slot: int = 0) -> int:
        action, names = self._script(game), game.action_names()
        if isinstance(action, str):
            known_names("action", [action], names)
            return names.index(action)
        return whole_number("action", action, 0, len(names) - 1)


def baselines_for(preset: Preset) -> dict[str, Any]:
    """An id's entries of `Game.baselines`, by name."""
    entries = {**preset.game.baselines, **preset.baselines}
    return {name: entry for name, entry in entries.items() if entry is not None}


def find_baseline(name: str, preset: Preset) -> Any:
    """Return a class of ours, a user's agent or ``None``. Every solvable game has ``optimal``."""
    usual = Optimal if name == "optimal" and preset.game.solvable else None
    target: Any = baselines_for(preset).get(name, usual)
    if isinstance(target, str):
        with nullcontext() if target.startswith(OUR_PACKAGES) else fixed_generators():
            target = import_callable(target)
    if parameter_names(target)[:1] == ["game"]:
        privileged = getattr(target, "privileged", True)
        target = partial(_Script, script=target, privileged=privileged)
        target.privileged = privileged
    return target
