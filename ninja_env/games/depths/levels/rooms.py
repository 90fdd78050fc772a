"""The types of room, and the methods that furnish one."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ninja_env.engine import DIRECTIONS, Area, Cell, DungeonElement, Level, Tile, TrapTile, offset
from ninja_env.games.depths.items.armor import Armor
from ninja_env.games.depths.items.loot import EquipableItem, Loot
from ninja_env.games.depths.items.potions import HealingPotion
from ninja_env.games.depths.items.scrolls import Scroll
from ninja_env.games.depths.items.supplies import Gold, RiceBall
from ninja_env.games.depths.items.weapons import MeleeWeapon
from ninja_env.games.depths.mobs.bosses import Boss
from ninja_env.games.depths.mobs.haunts import Statue
from ninja_env.games.depths.mobs.mob import WANDERING, Mob
from ninja_env.games.depths.roster import Roster
from ninja_env.games.depths.shop import WARES, Shopkeeper
from ninja_env.games.depths.tiles import Grass, SealedStairs, Shelf, Stairs, Vent, Water

_ATTEMPTS: Final = 12
_WANDERING_CHANCE: Final = 0.3


@final
class Stock:
    """The classes of loot and mobs on one floor. A more frequent class is listed more often."""

    def __init__(self, roster: Roster, floor: int) -> None:
        self.floor = floor
        loot = [kind for kind in roster.loot if kind.floors[0] <= floor <= kind.floors[1]]
        mobs = [kind for kind in roster.mobs if kind.floors[0] <= floor <= kind.floors[1]]
        self.loot = [kind for kind in loot for _ in range(kind.frequency)]
        self.mobs = [kind for kind in mobs if kind.roams]
        self.bosses = [kind for kind in mobs if issubclass(kind, Boss)]


class Room:
    """A room of a floor that is being drawn. A subclass overrides any of its four stages.

    Every room goes through `terrain` before any goes through `items`, and so on. Keep the room's
    outermost cells free of solid tiles and hazards, because the doors open onto them.

    Attributes:
        level: The whole floor.
        area: The room's cells, from 4 to 7 each way.
        dice: The floor's dice.
        floor: The floor's number, from 1.
    """

    def __init__(self, level: Level, area: Area, stock: Stock) -> None:
        self.level = level
        self.area = area
        self.dice = level.dice
        self.floor = stock.floor
        self._stock = stock

    def terrain(self) -> None:
        """Place the tiles, and any creature that has a fixed position."""

    def items(self) -> None:
        """Place the loot."""

    def monsters(self) -> None:
        """Place the mobs."""

    def traps(self) -> None:
        """Set the traps."""

    def any_cell(self, inset: i64 = 0) -> Cell:
        """Return a random cell, leaving out a border ``inset`` cells wide along the walls."""
        area = self.area
        x = self.dice.between(area.left + inset, area.right - inset)
        y = self.dice.between(area.top + inset, area.bottom - inset)
        return self.level.dungeon.grid.cell(x, y)

    def scatter(self, element: DungeonElement, inset: i64 = 0) -> None:
        """Put a piece on random bare floor, if there is any. A hazard needs an ``inset`` of 1."""
        dungeon = self.level.dungeon
        for _attempt in range(_ATTEMPTS):
            cell = self.any_cell(inset)
            if dungeon.is_vacant(cell) and dungeon.is_floor(cell):
                dungeon.place(element, cell)
                return

    def leave(self, item: Loot) -> None:
        """Put an item on a free cell other than the stairs, even if other items lie there."""
        dungeon = self.level.dungeon
        cell, stairs = self.any_cell(), (Stairs, SealedStairs)
        while isinstance(dungeon.tiles.get(cell), stairs) or not dungeon.is_free(cell):
            cell = self.any_cell()
        dungeon.place(item, cell)

    def patch(self, kind: type[Tile], size: i64) -> None:
        """Spread a class of tile over bare floor, along a random walk of ``size`` steps."""
        dungeon, area = self.level.dungeon, self.area
        x, y = self.dice.between(area.left, area.right), self.dice.between(area.top, area.bottom)
        for _step in range(size):
            cell = dungeon.grid.cell(x, y)
            if dungeon.is_free(cell) and dungeon.is_floor(cell):
                dungeon.place(kind(), cell)
            east, south = offset(self.dice.below(len(DIRECTIONS)))
            x = min(max(x + east, area.left), area.right)
            y = min(max(y + south, area.top), area.bottom)

    def new_loot(self, family: type[Loot] = Loot) -> Loot:
        """Return a random item for this floor, from the subclasses of ``family``."""
        kinds = self._stock.loot
        if family is not Loot:
            kinds = [kind for kind in kinds if issubclass(kind, family)]
        item = kinds[self.dice.below(len(kinds))]()
        item.improve(self.dice)
        return item

    def new_gold(self) -> Gold:
        """A heap of gold, which is larger on a deeper floor."""
        return Gold(int(self.dice.between(4 + 2 * self.floor, 12 + 5 * self.floor)))

    def new_mob(self) -> Mob:
        """One of the floor's ordinary mobs, asleep or wandering."""
        kinds = self._stock.mobs
        mob = kinds[self.dice.below(len(kinds))]()
        mob.scale_to_floor(self.floor)
        if self.dice.chance(_WANDERING_CHANCE):
            mob.state = WANDERING
        return mob


class PlainRoom(Room):
    """A room with a mob or two, and sometimes water, grass, loot or a trap."""

    def terrain(self) -> None:
        if self.dice.chance(0.4):
            self.patch(Water, 14)
        if self.dice.chance(0.5):
            self.patch(Grass, 12)

    def items(self) -> None:
        if self.dice.chance(0.55):
            self.leave(self.new_loot())
        if self.dice.chance(0.5):
            self.leave(self.new_gold())

    def monsters(self) -> None:
        self.scatter(self.new_mob())
        if self.dice.chance(0.15 + 0.05 * self.floor):
            self.scatter(self.new_mob())

    def traps(self) -> None:
        if self.dice.chance(0.35):
            self.scatter(TrapTile(), 1)


class EntranceRoom(Room):
    """Where the ninja arrives. No mob starts here."""

    def terrain(self) -> None:
        self.level.put_player(self.any_cell(1))


class ExitRoom(PlainRoom):
    """An ordinary room with the stairs in it."""

    def terrain(self) -> None:
        self.level.dungeon.place(Stairs(), self.any_cell(1))
        super().terrain()


class Shop(Room):
    """A shopkeeper who sells food, a healing potion, a weapon, armour and two random items."""

    def terrain(self) -> None:
        wares = [RiceBall(), HealingPotion(), self.new_loot(MeleeWeapon), self.new_loot(Armor)]
        wares += [self.new_loot() for _ in range(WARES - len(wares))]
        self.level.dungeon.place(Shopkeeper(self.floor, wares), self.any_cell(1))


class Treasury(Room):
    """Gold, and a statue with a piece of equipment inside."""

    def items(self) -> None:
        for _ in range(3):
            self.leave(self.new_gold())

    def monsters(self) -> None:
        statue = Statue()
        statue.scale_to_floor(self.floor)
        statue.hoard.append(self.new_loot(EquipableItem))
        self.scatter(statue, 1)


class Library(Room):
    """A row of shelves, two scrolls and a mob."""

    def terrain(self) -> None:
        area = self.area
        for x in range(area.left + 1, area.right):
            self.level.put(Shelf(), (x, area.top + 1))

    def items(self) -> None:
        for _ in range(2):
            self.leave(self.new_loot(Scroll))

    def monsters(self) -> None:
        self.scatter(self.new_mob())


class TrapRoom(Room):
    """A weapon or armour in the middle of spikes and vents."""

    def items(self) -> None:
        area = self.area
        middle = (area.left + area.right) >> 1, (area.top + area.bottom) >> 1
        self.level.put(self.new_loot(MeleeWeapon if self.dice.below(2) else Armor), middle)

    def traps(self) -> None:
        area, dungeon = self.area, self.level.dungeon
        for y in range(area.top + 1, area.bottom):
            for x in range(area.left + 1, area.right):
                cell = dungeon.grid.cell(x, y)
                if dungeon.is_vacant(cell) and self.dice.chance(0.8):
                    dungeon.place(TrapTile() if self.dice.below(3) else Vent(), cell)


class BossHall(Room):
    """A hall with room to dodge, its boss, and the sealed stairs."""

    def terrain(self) -> None:
        self.level.put(SealedStairs(), (self.area.left + 1, self.area.top + 1))

    def monsters(self) -> None:
        boss = self.dice.choice(self._stock.bosses)()
        boss.hoard.append(self.new_loot(EquipableItem))
        self.level.dungeon.place(boss, self.any_cell(2))
