"""The exact cost of each move of an episode."""

from __future__ import annotations

from ninja_agents.solver.solution import SolutionMemory
from ninja_env import SettingError
from ninja_env.engine import Game
from ninja_env.envs import NO_LIMIT


class RegretMeter:
    """Follows a game that has just been reset, and gives the optimal values wherever it is.

    A move's regret is the best of them less its own. In expectation, an episode's regrets add up to
    the optimal win probability less the player's, so they give no credit for luck.
    """

    def __init__(self, game: Game, step_limit: int, memory: SolutionMemory) -> None:
        self._game, self._limit = game, None if step_limit == NO_LIMIT else step_limit
        self.solution = memory.solve(game, self._limit)

    def q_values(self) -> tuple[float, ...]:
        """Return Q* of each action. Whoever stops playing here gives up the highest."""
        game, table = self._game, self.solution.table
        state = table.find_state(game) if game.steps else table.start
        if state is None:
            raise SettingError(
                f"Seed {game.seed} reached a state at step {game.steps} that the solver did not "
                "foresee. Keep your pieces' state in their attributes, or pass --no-regret."
            )
        if game.steps == self._limit:
            return (0.0,) * table.n_actions
        steps_left = self._limit and self._limit - int(game.steps)
        return tuple(self.solution.at(state, steps_left)[0].tolist())
