"""The scripted agents of the mazes."""

from __future__ import annotations

import heapq
import math
from typing import Any

from ninja_agents.baselines.general import ScriptedAgent
from ninja_agents.baselines.horizon import SQUARE_SIDE, Horizon, HorizonCache
from ninja_env.engine import DIRECTIONS, STAY, UP, Enemy, ExitTile, Item, Tile, TrapTile
from ninja_env.games.maze import DEFAULT_SIZE, Armour, Blade, CampaignGame, MazeGame, Potion

_TRAP_STEPS = 200
_STEPS_FOR_THE_EXIT = 100
_STEPS_FOR_AN_ITEM = 8

# The planner's costs are in points of expected damage.
_STEP_COST = 0.08
_FATAL_COST = 100.0
_GEAR_SHARE = 0.4
_DODGED_SHARE = 0.5
_LATER_LEVELS = 15.0
# Moving enemies can make two routes trade places for ever, so the planner heeds them less and
# less, and after this many steps in a maze of the default size not at all.
_PATIENCE = 130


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
        for way in DIRECTIONS:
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
            for way in () if known.has(cell, kinds.unknown) else DIRECTIONS:
                other = known.neighbour(cell, way)
                if other not in reached and not known.has(other, kinds.solid):
                    reached.add(other)
                    toll = _TRAP_STEPS if known.has(other, traps) else 1
                    heapq.heappush(frontier, (cost + toll, other, first_step if cost else way))
        return best[1]


class Planner(ScriptedAgent):
    """Follows the cheapest route, by way of any item worth the detour, and fights with care.

    At every step it finds that route within a `Horizon`. Beyond that it counts only the steps to
    the exit, which the dungeon works out once and keeps until the terrain changes.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._caches: dict[int, HorizonCache] = {}

    def choose(self, game: MazeGame, slot: int = 0) -> int:
        dungeon = game.dungeon
        # The dungeon hands out the same object only for as long as its terrain stays the same.
        distances = dungeon.distances(game.exit.cell)
        cache = self._caches.get(slot)
        if cache is None or cache.distances is not distances:
            cache = self._caches[slot] = HorizonCache(dungeon, distances)
        return _Decision(game, cache.horizon(dungeon.player.cell)).action()


class _Decision:
    """The reasoning behind one action."""

    def __init__(self, game: MazeGame, horizon: Horizon) -> None:
        self.game = game
        # In a campaign it also stocks up for the damage to expect after this level.
        has_more_levels = isinstance(game, CampaignGame) and not game.on_last_level
        self.dangers_ahead = _LATER_LEVELS if has_more_levels else 0.0
        self.ways = horizon.ways
        self.dungeon = game.dungeon
        self.player = game.dungeon.player
        patience = _PATIENCE * max(1.0, min(self.dungeon.width, SQUARE_SIDE) / int(DEFAULT_SIZE))
        turns = int(self.player.time // self.player.interval)
        self.caution = max(0.0, 1 - turns / patience)
        self.enemies = {enemy.cell: enemy for enemy in self.dungeon.enemies}
        tiles = self.dungeon.tiles
        # A toll is what entering a cell costs on top of the step.
        self.tolls = {
            cell: self.hazard_cost(tiles[cell])
            for cell in tiles.keys() & self.ways.keys()
            if tiles[cell].hazardous
        }
        for cell in self.enemies.keys() & self.ways.keys():
            fight = self.caution * self.fight_cost(self.enemies[cell])
            self.tolls[cell] = self.tolls.get(cell, 0.0) + fight
        self.cost_beyond = min(horizon.ends.values(), default=0) * _STEP_COST
        self.ends = {
            cell: steps * _STEP_COST + self.tolls.get(cell, 0.0) if steps else 0.0
            for cell, steps in horizon.ends.items()
        }

    def action(self) -> int:
        beside = self.beside(self.player.cell)
        costs = self.costs_to_goal()
        onward = min(DIRECTIONS, key=lambda way: costs.get(beside[way], math.inf))
        target = beside[onward]
        if target == self.game.exit.cell and target not in self.enemies:
            return onward
        for way, cell in enumerate(beside):
            if cell in self.enemies and self.enemies[cell].interval < self.player.interval:
                return way  # It cannot be outrun.
        if self.caution == 0:
            return onward
        blocker = self.enemies.get(target)
        if blocker is not None:
            # A slow enemy that has to walk after us loses its blow, and we strike while it rests.
            is_slow = blocker.interval > self.player.interval and not blocker.resting
            return self.dodge(beside, onward) if is_slow else onward
        return self.wait(beside, onward) if self.threat(target) > 0 else onward

    def costs_to_goal(self) -> dict[int, float]:
        """The cost of entering each cell and finishing from there, by way of one item at most."""
        direct = self.spread(self.ends)
        pressure = direct.get(self.player.cell, 0.0) + self.dangers_ahead
        detours = {
            item.cell: direct[item.cell] - worth
            for item in self.dungeon.loose
            if item.cell in direct and (worth := self.worth(item, pressure)) > 0
        }
        return self.spread({**self.ends, **detours}) if detours else direct

    def spread(self, goals: dict[int, float]) -> dict[int, float]:
        """Find the cost of every cell, with Dijkstra's search outward from the goals."""
        costs = dict(goals)
        frontier = sorted((cost, cell) for cell, cost in goals.items())
        while frontier:
            cost, cell = heapq.heappop(frontier)
            for other in self.ways[cell]:
                known = costs.get(other, math.inf)
                if known > cost:
                    total = cost + (_STEP_COST + self.tolls.get(other, 0.0))
                    if total < known:
                        costs[other] = total
                        heapq.heappush(frontier, (total, other))
        return costs

    def worth(self, item: object, pressure: float) -> float:
        """What an item saves, given the cost of the way ahead."""
        if isinstance(item, Potion):
            return min(item.healing, self.player.max_health - self.player.health, pressure)
        # Gear does not shorten the walk beyond the horizon, however long that is.
        is_gear = isinstance(item, (Blade, Armour))
        return _GEAR_SHARE * (pressure - self.cost_beyond) if is_gear else 0.0

    def hazard_cost(self, tile: Tile) -> float:
        """A hazard that does not state its ``damage`` counts as a trap."""
        damage = getattr(tile, "damage", TrapTile.damage)
        return _FATAL_COST if damage >= self.player.health else float(damage)

    def fight_cost(self, enemy: Enemy) -> float:
        hit_chance = max(0.05, 1 - self.dungeon.miss_chance)
        swings = math.ceil(enemy.health / self.player.damage_to(enemy)) / hit_chance
        replies = (swings - 0.5) * int(self.player.interval) / int(enemy.interval)
        if enemy.speed < 1:
            replies *= _DODGED_SHARE
        return replies * hit_chance * enemy.damage_to(self.player) + swings * _STEP_COST

    def threat(self, cell: int) -> int:
        """The damage that enemies next to a cell could do there in the coming turn."""
        near = (self.enemies[other] for other in self.beside(cell) if other in self.enemies)
        return sum(enemy.damage_to(self.player) for enemy in near if not enemy.resting)

    def dodge(self, beside: list[int], otherwise: int) -> int:
        for way, cell in enumerate(beside):
            is_trap = cell in self.dungeon.tiles and self.dungeon.tiles[cell].hazardous
            if self.dungeon.is_free(cell) and not is_trap and self.threat(cell) == 0:
                return way
        return otherwise

    def wait(self, beside: list[int], otherwise: int) -> int:
        """Let the enemy close in, so that we strike first. Walking into a wall passes a turn."""
        if self.threat(self.player.cell) > 0:
            return otherwise
        if self.game.tick_ms is not None:
            return STAY
        walls = (way for way, cell in enumerate(beside) if self.dungeon.is_solid(cell))
        return next(walls, otherwise)

    def beside(self, cell: int) -> list[int]:
        return [self.dungeon.grid.neighbour(cell, way) for way in DIRECTIONS]
