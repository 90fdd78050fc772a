"""The agent that plays the exact optimum."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ninja_agents.agent import each_env
from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_env import SettingError
from ninja_env.envs import TINY_ID
from ninja_env.games.maze import MazeGame, TinyGame

if TYPE_CHECKING:
    from ninja_agents.solver import Solution


class Optimal(ScriptedAgent):
    """Solves each level that it meets. Besides Tiny's, that can be any maze's small text level.

    Attributes:
        memory: Its latest solutions.
    """

    def __init__(self, env: Any) -> None:
        from ninja_agents.solver.memory import SolutionMemory

        super().__init__(env)
        game = each_env(env, "game")[0]
        if not isinstance(game, TinyGame) and game.rules.keywords.get("level") is None:
            raise SettingError(
                f"{each_env(env, 'preset')[0].id} has no agent 'optimal', since its levels have "
                f"too many states. Use {TINY_ID}, or a small text level."
            )
        self.memory = SolutionMemory()
        self._in_play: dict[int, Solution] = {}

    def choose(self, game: MazeGame) -> int:
        return self.choose_in(0, game)

    def choose_in(self, slot: int, game: MazeGame) -> int:
        solution = self._in_play.get(slot)
        state = None if solution is None else solution.table._find(game)
        if solution is None or state is None:
            self._in_play[slot] = solution = self.memory.solve(game)
            state = solution.table.start
        return int(solution.policy[state])
