"""The routes to the exit that the player would survive if there were no enemies.

Enemies can only take health and block the way, and neither armour nor misses spare anyone from a
trap. So where no such route exists, no play and no luck can win.
"""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ninja_env.engine import DIRECTIONS, Cell, Dungeon, ExitTile, TrapTile
from ninja_env.games.maze.items import Potion
from ninja_env.games.maze.known_rules import is_known

# The order in which to drink the potions is a hard problem. So besides the healthiest arrivals on
# a cell, a search follows only so many that are weaker but have left other potions lying.
_WEAKER_ARRIVALS: Final = (0, 16)
_NONE: Final = -1


@final
class Routes:
    """Searches one level, from where the player stands.

    Attributes:
        damage: What it costs to step on each cell.
        potions: For each cell with potions, a bit of its own and their healing.
        doors: The solid tiles that have rules of their own, and so may open.
    """

    def __init__(self, dungeon: Dungeon) -> None:
        self.dungeon = dungeon
        self.damage = vec[i64]([0] * dungeon.grid.cell(0, dungeon.height + 1))
        self.exits: list[int] = []
        self.doors: set[int] = set()
        for cell, tile in dungeon.tiles.items():
            if isinstance(tile, TrapTile):
                self.damage[cell] = max(0, tile.damage)
            if isinstance(tile, ExitTile):
                self.exits.append(cell)
            if dungeon.is_solid(cell) and not is_known(tile):
                self.doors.add(cell)
        self.potions: dict[int, tuple[int, int]] = {}
        for piece in dungeon.loose:
            if isinstance(piece, Potion):
                number: int = len(self.potions)
                bit, others = self.potions.get(piece.cell, (1 << number, 0))
                self.potions[piece.cell] = bit, others + max(0, piece.healing)

    def any_survives(self) -> bool:
        """Whether a route was found."""
        for weaker in _WEAKER_ARRIVALS:
            search = _Search(self, weaker)
            steps = search.run()
            if steps is not None or search.is_thorough:
                return steps is not None
        return False

    def fewest_steps(self, step_limit: int | None) -> int | None:
        """A number of steps that no win can beat, or ``None`` if there is surely no win.

        It spends no more work on that number once the ``step_limit`` is sure to be kept or passed.
        """
        distances = self.dungeon.distances(self.dungeon.player.cell)
        walks = [int(distances.steps(cell)) for cell in self.exits]
        shortest = min([steps for steps in walks if steps >= 0], default=None)
        if shortest is None or shortest == 0 or (step_limit is not None and shortest > step_limit):
            return shortest
        for weaker in _WEAKER_ARRIVALS:
            search = _Search(self, weaker)
            steps = search.run()
            if search.is_thorough:
                return steps
            if steps is not None and (step_limit is None or steps <= step_limit):
                break
        return shortest


@final
class _Search:
    """A breadth-first search over arrivals: a cell, the health there, and the potions drunk.

    Attributes:
        is_thorough: Whether it has followed every arrival that might matter. Only then is its
            route the shortest, and its failure a proof.
    """

    def __init__(self, routes: Routes, weaker: i64) -> None:
        self._routes = routes
        self._weaker = weaker
        self.is_thorough = True
        # By arrival. The potions are a place in `_potion_sets`, which many arrivals share.
        self._cells = vec[i64]()
        self._healths = vec[i64]()
        self._drunk = vec[i64]()
        self._earlier = vec[i64]()  # the arrival before it on the same cell
        self._potion_sets: list[int] = [0]
        # By cell
        self._latest = vec[i64]([_NONE] * len(routes.damage))
        self._count = vec[i64]([0] * len(routes.damage))
        self._best_health = vec[i64]([0] * len(routes.damage))

    def run(self) -> int | None:
        """The steps of the first route that it finds."""
        routes = self._routes
        dungeon, player = routes.dungeon, routes.dungeon.player
        # A later level must not depend on how the earlier ones were played.
        health = max(player.health, player.max_health) if dungeon.depth else player.health
        self._arrive(player.cell, health, 0)
        ways: i64 = len(DIRECTIONS)
        steps: i64 = 0
        first: i64 = 0
        while first < len(self._cells):
            steps += 1
            end = len(self._cells)
            for arrival in range(first, end):
                for direction in range(ways):
                    cell = dungeon.grid.neighbour(self._cells[arrival], direction)
                    if dungeon.is_solid(cell) and not (routes.doors and cell in routes.doors):
                        continue
                    if not dungeon.is_floor(cell) and cell in routes.exits:
                        return steps
                    self._enter(cell, self._healths[arrival], self._drunk[arrival])
            first = end
        return None

    def _enter(self, cell: Cell, health: i64, drunk: i64) -> None:
        routes = self._routes
        if not routes.dungeon.is_vacant(cell) and cell in routes.potions:
            bit, healing = routes.potions[cell]
            if not self._potion_sets[drunk] & bit:
                self._potion_sets.append(self._potion_sets[drunk] | bit)
                drunk = len(self._potion_sets) - 1
                healed = min(int(health) + healing, routes.dungeon.player.max_health)
                health = max(health, i64(healed))
        health -= routes.damage[cell]
        if health > self._best_health[cell]:
            self._arrive(cell, health, drunk)
        elif health > 0:
            has_room = self._count[cell] <= self._weaker
            if (has_room or self.is_thorough) and not self._is_outdone(cell, health, drunk):
                if has_room:
                    self._arrive(cell, health, drunk)
                else:
                    self.is_thorough = False

    def _is_outdone(self, cell: Cell, health: i64, drunk: i64) -> bool:
        """Whether an earlier arrival on the cell can do all that this one can."""
        other = self._latest[cell]
        while other != _NONE:
            if self._healths[other] >= health and self._has_no_more(self._drunk[other], drunk):
                return True
            other = self._earlier[other]
        return False

    def _has_no_more(self, drunk: i64, other: i64) -> bool:
        sets = self._potion_sets
        return drunk in (0, other) or sets[drunk] & sets[other] == sets[drunk]

    def _arrive(self, cell: Cell, health: i64, drunk: i64) -> None:
        self._earlier = append(self._earlier, self._latest[cell])
        self._latest[cell] = len(self._cells)
        self._cells = append(self._cells, cell)
        self._healths = append(self._healths, health)
        self._drunk = append(self._drunk, drunk)
        self._count[cell] = self._count[cell] + 1
        self._best_health[cell] = max(self._best_health[cell], health)
