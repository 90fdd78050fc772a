"""The agent that plays the exact optimal policy."""

from __future__ import annotations

from typing import Any

from ninja_agents.agent import each_env
from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_agents.solver import MAX_STATES, Solution, SolutionMemory, SolverLimitError, check_size
from ninja_env import SettingError
from ninja_env.engine import Game, clone
from ninja_env.envs import TINY_ID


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

    def choose(self, game: Game) -> int:
        return self.choose_in(0, game)

    def choose_in(self, slot: int, game: Game) -> int:
        solution = self._in_play.get(slot)
        state = None if solution is None else solution.table.find_state(game)
        if solution is None or state is None:
            self._in_play[slot] = solution = self.memory.solve(game)
            state = solution.table.start
        return int(solution.policy[state])
