"""The agent that takes the shortest path, whatever is on it."""

from __future__ import annotations

from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_env.engine import STAY, UP
from ninja_env.games.maze import MazeGame


class Beeline(ScriptedAgent):
    """Walks the shortest path to the exit, over traps, hitting whatever is in the way."""

    def choose(self, game: MazeGame) -> int:
        dungeon = game.dungeon
        way = dungeon.distances(game.exit.cell).direction(dungeon.player.cell)
        return UP if way == STAY else way  # A turn-based maze has no action for waiting.
