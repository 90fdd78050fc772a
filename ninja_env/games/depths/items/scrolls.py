"""Scrolls, which crumble once they are read."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Ward
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import Consumable
from ninja_env.games.depths.mobs.mob import Mob


@mypyc_attr(allow_interpreted_subclasses=True)
class Scroll(Consumable):
    """A spell that anyone can read, once."""

    name: ClassVar[str] = "scroll"
    sign: ClassVar[str] = "?"
    sprite: ClassVar[str] = "scroll_mapping"
    verb: ClassVar[str] = "read"
    value: ClassVar[int] = 18

    def consume(self, hero: Hero) -> None:
        hero.achieve(achievements.READ_SCROLL)
        self.read(hero)

    def read(self, hero: Hero) -> None:
        """Take effect."""


@mypyc_attr(allow_interpreted_subclasses=True)
class MappingScroll(Scroll):
    """Shows the whole floor's rooms and stairs."""

    name: ClassVar[str] = "scroll of mapping"

    def read(self, hero: Hero) -> None:
        if hero.dungeon._sight is not None:
            hero.dungeon._sight.learn_terrain()


@mypyc_attr(allow_interpreted_subclasses=True)
class VanishingScroll(Scroll):
    """Takes you to some other place on the floor."""

    name: ClassVar[str] = "scroll of vanishing"
    sprite: ClassVar[str] = "scroll_vanishing"

    def read(self, hero: Hero) -> None:
        dungeon = hero.dungeon
        grid = dungeon.grid
        cell = hero.cell
        while not (dungeon.is_free(cell) and grid.has(cell, dungeon.kinds.floor)):
            cell = grid.cell(dungeon.dice.below(grid.width), dungeon.dice.below(grid.height))
        dungeon.move(hero, cell)


@mypyc_attr(allow_interpreted_subclasses=True)
class WardingScroll(Scroll):
    """Raises a shield of half your full health, for 40 turns."""

    name: ClassVar[str] = "scroll of warding"
    sprite: ClassVar[str] = "scroll_warding"

    def read(self, hero: Hero) -> None:
        Ward(hero.max_health // 2).start(hero)


@mypyc_attr(allow_interpreted_subclasses=True)
class TerrorScroll(Scroll):
    """Every mob in sight flees. Bosses do not."""

    name: ClassVar[str] = "scroll of terror"
    sprite: ClassVar[str] = "scroll_terror"

    def read(self, hero: Hero) -> None:
        for enemy in hero.dungeon.enemies:
            if isinstance(enemy, Mob) and hero.dungeon.in_sight(enemy):
                enemy.frighten()
