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
_FEW_WEAKER: Final = 16
_MOST_WEAKER: Final = 256
_MOST_ARRIVALS: Final = 128_000
_NONE: Final = -1


def can_survive(dungeon: Dungeon) -> bool | None:
    """Whether the player would survive some route, or ``None`` if the search had to give up."""
    if _survives_shortest_walk(dungeon):
        return True
    most = min(_MOST_WEAKER, _MOST_ARRIVALS // (dungeon.width * dungeon.height))
    for weaker in sorted({0, _FEW_WEAKER, max(_FEW_WEAKER, most)}):
        search = _Search(dungeon, weaker)
        if search.finds_exit():
            return True
        if search.is_thorough:
            return False
    return None


def _survives_shortest_walk(dungeon: Dungeon) -> bool:
    """A quick test that settles most levels, since every reset asks."""
    distances = dungeon.distances(dungeon.player.cell)  # The generator has found these already.
    cell: Cell = _NONE
    for tile in dungeon.tiles.values():
        if isinstance(tile, ExitTile):
            cell = tile.cell
            break
    if cell == _NONE or distances.steps(cell) < 0:
        return False
    health = _starting_health(dungeon)
    for _step in range(distances.steps(cell)):
        if not dungeon.is_floor(cell):
            trap = dungeon.tiles.get(cell)
            if isinstance(trap, TrapTile):
                health -= max(0, trap.damage)
        cell = dungeon.grid.neighbour(cell, distances.direction(cell))
    return health > 0


def _starting_health(dungeon: Dungeon) -> int:
    # A later level must not depend on how the earlier ones were played.
    player = dungeon.player
    return max(player.health, player.max_health) if dungeon.depth else player.health


@final
class _Search:
    """A breadth-first search over arrivals: a cell, the health there, and the potions drunk.

    Attributes:
        is_thorough: Whether it has followed every arrival that might matter. Only then is its
            failure a proof.
    """

    def __init__(self, dungeon: Dungeon, weaker: i64) -> None:
        self._dungeon = dungeon
        self._weaker = weaker
        self.is_thorough = True
        # By arrival. The potions are a place in `_potion_sets`, which many arrivals share.
        self._cells = vec[i64]()
        self._healths = vec[i64]()
        self._drunk = vec[i64]()
        self._earlier = vec[i64]()  # the arrival before it on the same cell
        self._potion_sets: list[int] = [0]
        # By cell
        cells = dungeon.grid.size
        self._latest = vec[i64]([_NONE] * cells)
        self._count = vec[i64]([0] * cells)
        self._best_health = vec[i64]([0] * cells)
        self._damage = vec[i64]([0] * cells)
        self._doors: set[int] = set()  # solid tiles that have rules of their own, and so may open
        for cell, tile in dungeon.tiles.items():
            if isinstance(tile, TrapTile):
                self._damage[cell] = max(0, tile.damage)
            if dungeon.is_solid(cell) and not is_known(tile):
                self._doors.add(cell)
        self._potions: dict[int, tuple[int, int]] = {}  # a bit of the cell's own, and the healing
        for piece in dungeon.loose:
            if isinstance(piece, Potion):
                number: int = len(self._potions)
                bit, others = self._potions.get(piece.cell, (1 << number, 0))
                self._potions[piece.cell] = bit, others + max(0, piece.healing)

    def finds_exit(self) -> bool:
        dungeon = self._dungeon
        self._arrive(dungeon.player.cell, _starting_health(dungeon), 0)
        ways: i64 = len(DIRECTIONS)
        arrival: i64 = 0
        while arrival < len(self._cells):
            for direction in range(ways):
                cell = dungeon.grid.neighbour(self._cells[arrival], direction)
                if dungeon.is_solid(cell) and not (self._doors and cell in self._doors):
                    continue
                if not dungeon.is_floor(cell) and isinstance(dungeon.tiles.get(cell), ExitTile):
                    return True
                self._enter(cell, self._healths[arrival], self._drunk[arrival])
            arrival += 1
        return False

    def _enter(self, cell: Cell, health: i64, drunk: i64) -> None:
        if not self._dungeon.is_vacant(cell) and cell in self._potions:
            bit, healing = self._potions[cell]
            if not self._potion_sets[drunk] & bit:
                self._potion_sets.append(self._potion_sets[drunk] | bit)
                drunk = len(self._potion_sets) - 1
                healed = min(int(health) + healing, self._dungeon.player.max_health)
                health = max(health, i64(healed))
        health -= self._damage[cell]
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
