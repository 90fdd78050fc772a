"""The simple agents of the mazes. The one that weighs its risks is in `planner`."""

from __future__ import annotations

import heapq

from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_env.engine import DIRECTION_COUNT, STAY, UP, ExitTile, Item
from ninja_env.games.maze import MazeGame

_TRAP_STEPS = 200
_STEPS_FOR_THE_EXIT = 100
_STEPS_FOR_AN_ITEM = 8


class Beeline(ScriptedAgent):
    """Walks the shortest path to the exit, over traps, hitting whatever is in the way."""

    def choose(self, game: MazeGame, slot: int = 0) -> int:
        dungeon = game.dungeon
        way = dungeon.distances(game.exit.cell).direction(dungeon.player.cell)
        return UP if way == STAY else way  # A turn-based maze has no action for waiting.


class Explorer(ScriptedAgent):
    """Walks to the nearest unknown cell, item or exit, avoids traps, and hits adjacent enemies."""

    privileged = False

    def choose(self, game: MazeGame, slot: int = 0) -> int:
        dungeon = game.dungeon
        known, kinds, here = dungeon.known, dungeon.kinds, dungeon.player.cell
        for way in range(DIRECTION_COUNT):
            if known.has(known.neighbour(here, way), kinds.creatures):
                return way
        traps = kinds.hazardous
        goals = {
            kinds.bits_of(ExitTile): _STEPS_FOR_THE_EXIT,
            kinds.bits_of(Item): _STEPS_FOR_AN_ITEM,
            kinds.unknown: 0,
        }
        best = (float("inf"), 0)
        frontier, reached = [(0, here, 0)], {here}
        while frontier:
            cost, cell, first_step = heapq.heappop(frontier)
            for bits, worth in goals.items():
                if known.has(cell, bits):
                    best = min(best, (cost - worth, first_step))
            for way in range(0 if known.has(cell, kinds.unknown) else DIRECTION_COUNT):
                other = known.neighbour(cell, way)
                if other not in reached and not known.has(other, kinds.solid):
                    reached.add(other)
                    toll = _TRAP_STEPS if known.has(other, traps) else 1
                    heapq.heappush(frontier, (cost + toll, other, first_step if cost else way))
        return best[1]
