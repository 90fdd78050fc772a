"""The agent that takes the shortest path, whatever is on it."""

from __future__ import annotations

from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_env.engine import DIRECTION_COUNT
from ninja_env.games.maze import MazeGame


class Beeline(ScriptedAgent):
    """Walks the shortest path to the exit, over traps, hitting whatever is in the way."""

    def choose(self, game: MazeGame) -> int:
        grid, here = game.dungeon.grid, game.dungeon.player.cell
        nearer = game.steps_to_exit(here) - 1
        return max(
            range(DIRECTION_COUNT),
            key=lambda direction: game.steps_to_exit(grid.neighbour(here, direction)) == nearer,
        )
