"""The types of room."""

from __future__ import annotations

from mypy_extensions import mypyc_attr

from ninja_env.engine import TrapTile
from ninja_env.games.depths.items.armor import Armor
from ninja_env.games.depths.items.loot import EquipableItem
from ninja_env.games.depths.items.potions import HealingPotion
from ninja_env.games.depths.items.scrolls import Scroll
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.items.weapons import MeleeWeapon
from ninja_env.games.depths.levels.room import Room
from ninja_env.games.depths.mobs.haunts import Statue
from ninja_env.games.depths.shop import WARES, Shopkeeper
from ninja_env.games.depths.tiles import Grass, SealedStairs, Shelf, Stairs, Vent, Water


@mypyc_attr(allow_interpreted_subclasses=True)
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


@mypyc_attr(allow_interpreted_subclasses=True)
class EntranceRoom(Room):
    """Where the ninja arrives. No mob starts here."""

    def terrain(self) -> None:
        self.level.put_player(self.any_cell(1))


@mypyc_attr(allow_interpreted_subclasses=True)
class ExitRoom(PlainRoom):
    """An ordinary room with the stairs in it."""

    def terrain(self) -> None:
        self.level.dungeon.place(Stairs(), self.any_cell(1))
        super().terrain()


@mypyc_attr(allow_interpreted_subclasses=True)
class Shop(Room):
    """A shopkeeper who sells food, a healing potion, a weapon, armour and two random items."""

    def terrain(self) -> None:
        wares = [RiceBall(), HealingPotion(), self.new_loot(MeleeWeapon), self.new_loot(Armor)]
        wares += [self.new_loot() for _ in range(WARES - len(wares))]
        self.level.dungeon.place(Shopkeeper(self.floor, wares), self.any_cell(1))


@mypyc_attr(allow_interpreted_subclasses=True)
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


@mypyc_attr(allow_interpreted_subclasses=True)
class Library(Room):
    """A row of shelves, two scrolls and a mob."""

    def terrain(self) -> None:
        area = self.area
        for x in range(area.left + 1, area.right):
            self.level.dungeon.place(Shelf(), self.level.dungeon.grid.cell(x, area.top + 1))

    def items(self) -> None:
        for _ in range(2):
            self.leave(self.new_loot(Scroll))

    def monsters(self) -> None:
        self.scatter(self.new_mob())


@mypyc_attr(allow_interpreted_subclasses=True)
class TrapRoom(Room):
    """A weapon or armour in the middle of spikes and vents."""

    def items(self) -> None:
        area = self.area
        middle = self.level.dungeon.grid.cell(
            (area.left + area.right) >> 1, (area.top + area.bottom) >> 1
        )
        self.level.dungeon.place(
            self.new_loot(MeleeWeapon if self.dice.below(2) else Armor), middle
        )

    def traps(self) -> None:
        area, dungeon = self.area, self.level.dungeon
        for y in range(area.top + 1, area.bottom):
            for x in range(area.left + 1, area.right):
                if dungeon.is_vacant(dungeon.grid.cell(x, y)) and self.dice.chance(0.8):
                    dungeon.place(
                        TrapTile() if self.dice.below(3) else Vent(), dungeon.grid.cell(x, y)
                    )


@mypyc_attr(allow_interpreted_subclasses=True)
class BossHall(Room):
    """A hall with room to dodge, its boss, and the sealed stairs."""

    def terrain(self) -> None:
        area = self.area
        self.level.dungeon.place(
            SealedStairs(), self.level.dungeon.grid.cell(area.left + 1, area.top + 1)
        )

    def monsters(self) -> None:
        boss = self.dice.choice(self._stock.bosses)()
        boss.hoard.append(self.new_loot(EquipableItem))
        self.level.dungeon.place(boss, self.any_cell(2))
