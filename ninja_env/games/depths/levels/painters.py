"""A painter for each type of room."""

from __future__ import annotations

from mypy_extensions import mypyc_attr

from ninja_env.engine import Constant, TrapTile
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.armor import Armor
from ninja_env.games.depths.items.loot import EquipableItem
from ninja_env.games.depths.items.potions import HealingPotion
from ninja_env.games.depths.items.scrolls import Scroll
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.items.weapons import MeleeWeapon
from ninja_env.games.depths.levels.site import Site
from ninja_env.games.depths.mobs.haunts import Statue
from ninja_env.games.depths.shop import WARES, Shopkeeper
from ninja_env.games.depths.tiles import Grass, SealedStairs, Shelf, Stairs, Vent, Water


@mypyc_attr(allow_interpreted_subclasses=True)
class Painter(Constant):
    """Furnishes a room. The generator takes every room through one stage before the next."""

    def terrain(self, site: Site) -> None:
        """Lay the tiles, and bring in whoever has a fixed place."""

    def items(self, site: Site) -> None:
        """Leave the loot."""

    def monsters(self, site: Site) -> None:
        """Bring in the mobs."""

    def traps(self, site: Site) -> None:
        """Set the traps."""


@mypyc_attr(allow_interpreted_subclasses=True)
class StandardPainter(Painter):
    """Some water or grass, a mob or two, and perhaps a find."""

    def terrain(self, site: Site) -> None:
        if site.dice.chance(0.4):
            site.patch(Water, 14)
        if site.dice.chance(0.5):
            site.patch(Grass, 12)

    def items(self, site: Site) -> None:
        if site.dice.chance(0.55):
            site.leave(site.new_loot())
        if site.dice.chance(0.5):
            site.leave(site.new_gold())

    def monsters(self, site: Site) -> None:
        site.scatter(site.new_mob())
        if site.dice.chance(0.15 + 0.05 * site.floor):
            site.scatter(site.new_mob())

    def traps(self, site: Site) -> None:
        if site.dice.chance(0.35):
            site.scatter(TrapTile(), 1)


@mypyc_attr(allow_interpreted_subclasses=True)
class EntrancePainter(Painter):
    """Where the ninja arrives. No mob starts here."""

    def terrain(self, site: Site) -> None:
        site.dungeon.place_player(Hero, site.any_cell(1))


@mypyc_attr(allow_interpreted_subclasses=True)
class ExitPainter(StandardPainter):
    """An ordinary room with the stairs in it."""

    def terrain(self, site: Site) -> None:
        site.dungeon.place(Stairs(), site.any_cell(1))
        super().terrain(site)


@mypyc_attr(allow_interpreted_subclasses=True)
class ShopPainter(Painter):
    """A shopkeeper with food, healing, a weapon, armour, and two things more."""

    def terrain(self, site: Site) -> None:
        wares = [RiceBall(), HealingPotion(), site.new_loot(MeleeWeapon), site.new_loot(Armor)]
        wares += [site.new_loot() for _ in range(WARES - len(wares))]
        site.dungeon.place(Shopkeeper(site.floor, wares), site.any_cell(1))


@mypyc_attr(allow_interpreted_subclasses=True)
class TreasuryPainter(Painter):
    """Gold, and a statue with a piece of equipment inside."""

    def items(self, site: Site) -> None:
        for _ in range(3):
            site.leave(site.new_gold())

    def monsters(self, site: Site) -> None:
        statue = Statue()
        statue.scale_to_floor(site.floor)
        statue.hoard.append(site.new_loot(EquipableItem))
        site.scatter(statue, 1)


@mypyc_attr(allow_interpreted_subclasses=True)
class LibraryPainter(Painter):
    """A row of shelves, two scrolls, and a reader."""

    def terrain(self, site: Site) -> None:
        room = site.room
        for x in range(room.left + 1, room.right):
            site.dungeon.place(Shelf(), site.dungeon.grid.cell(x, room.top + 1))

    def items(self, site: Site) -> None:
        for _ in range(2):
            site.leave(site.new_loot(Scroll))

    def monsters(self, site: Site) -> None:
        site.scatter(site.new_mob())


@mypyc_attr(allow_interpreted_subclasses=True)
class TrapRoomPainter(Painter):
    """A weapon or armour in the middle of spikes and vents."""

    def items(self, site: Site) -> None:
        room = site.room
        middle = site.dungeon.grid.cell(
            (room.left + room.right) >> 1, (room.top + room.bottom) >> 1
        )
        site.dungeon.place(site.new_loot(MeleeWeapon if site.dice.below(2) else Armor), middle)

    def traps(self, site: Site) -> None:
        room, dungeon = site.room, site.dungeon
        for y in range(room.top + 1, room.bottom):
            for x in range(room.left + 1, room.right):
                if dungeon.is_vacant(dungeon.grid.cell(x, y)) and site.dice.chance(0.8):
                    dungeon.place(
                        TrapTile() if site.dice.below(3) else Vent(), dungeon.grid.cell(x, y)
                    )


@mypyc_attr(allow_interpreted_subclasses=True)
class BossPainter(Painter):
    """A hall with room to dodge, its boss, and the sealed stairs."""

    def terrain(self, site: Site) -> None:
        room = site.room
        site.dungeon.place(SealedStairs(), site.dungeon.grid.cell(room.left + 1, room.top + 1))

    def monsters(self, site: Site) -> None:
        boss = site.generator.bosses[site.dice.below(len(site.generator.bosses))]()
        boss.hoard.append(site.new_loot(EquipableItem))
        site.dungeon.place(boss, site.any_cell(2))
