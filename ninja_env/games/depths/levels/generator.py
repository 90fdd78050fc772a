"""Builds one floor, in stages: rooms, doors, items, monsters, traps."""

from __future__ import annotations

from typing import Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import Dice, Dungeon, LevelGenerator, LevelPool
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.levels.painters import (
    BossPainter,
    EntrancePainter,
    ExitPainter,
    LibraryPainter,
    Painter,
    ShopPainter,
    StandardPainter,
    TrapRoomPainter,
    TreasuryPainter,
)
from ninja_env.games.depths.levels.plan import SIDE, Plan
from ninja_env.games.depths.levels.site import Site
from ninja_env.games.depths.mobs.bosses import Boss
from ninja_env.games.depths.roster import Roster
from ninja_env.games.depths.tiles import Door

SHOP_FLOORS: Final = (4, 8)

_STANDARD: Final = StandardPainter()
_SPECIAL: Final[tuple[Painter, ...]] = (TreasuryPainter(), LibraryPainter(), TrapRoomPainter())
_SPECIAL_ROOMS: Final = 2


@mypyc_attr(allow_interpreted_subclasses=True)
class FloorGenerator(LevelGenerator):
    """Every room can be reached without a trap. A hash of the rock decides a floor's split.

    Attributes:
        floor: The floor's number, from 1.
    """

    def __init__(self, roster: Roster, floor: int) -> None:
        super().__init__(roster.kinds, SIDE, SIDE)
        self.floor = floor
        self.loot = roster.loot_on(floor)
        self.mobs = [kind for kind in roster.mobs_on(floor) if kind.roams]
        self.bosses = [kind for kind in roster.mobs_on(floor) if issubclass(kind, Boss)]

    def build(self, dungeon: Dungeon, dice: Dice, pool: LevelPool) -> None:
        grid = dungeon.grid
        plan = Plan(grid, self.kinds.floor, dice, bool(self.bosses))
        while not pool.admits(grid.fingerprint(self.kinds.solid)):
            plan = Plan(grid, self.kinds.floor, dice, bool(self.bosses))
        sites = [Site(dungeon, dice, self, room) for room in plan.rooms]
        painters = self._painters(len(sites), dice)
        for painter, site in zip(painters, sites, strict=True):
            painter.terrain(site)
        for cell in plan.doors:
            dungeon.place(Door(), cell)
        for painter, site in zip(painters, sites, strict=True):
            painter.items(site)
        self._provide([site for index, site in enumerate(sites) if painters[index] is _STANDARD])
        for painter, site in zip(painters, sites, strict=True):
            painter.monsters(site)
        for painter, site in zip(painters, sites, strict=True):
            painter.traps(site)

    def _painters(self, count: int, dice: Dice) -> list[Painter]:
        """The entrance first, the exit last, and the others shuffled between them."""
        first = int(dice.below(len(_SPECIAL)))
        special = [_SPECIAL[(first + index) % len(_SPECIAL)] for index in range(_SPECIAL_ROOMS)]
        if self.floor in SHOP_FLOORS:
            special.append(ShopPainter())
        between: list[Painter] = [_STANDARD] * (count - 2 - len(special))
        for painter in special:
            between.insert(dice.below(len(between) + 1), painter)
        return [EntrancePainter(), *between, BossPainter() if self.bosses else ExitPainter()]

    def _provide(self, sites: list[Site]) -> None:
        """Each floor has food, whatever the dice say."""
        sites[sites[0].dice.below(len(sites))].leave(RiceBall())
