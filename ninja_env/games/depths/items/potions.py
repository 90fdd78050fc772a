"""Potions, to drink or to throw."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine import Creature, Direction
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Haste, Invisibility, Poison, Regeneration, Slowness, cure
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import Consumable, foe_at


@mypyc_attr(allow_interpreted_subclasses=True)
class Potion(Consumable):
    """Works on whoever drinks it, or on the mob that it is thrown at."""

    name: ClassVar[str] = "potion"
    sign: ClassVar[str] = "!"
    sprite: ClassVar[str] = "potion_healing"
    verb: ClassVar[str] = "drink"
    value: ClassVar[int] = 20

    def aim_verb(self) -> str:
        return "throw"

    def consume(self, hero: Hero) -> None:
        hero.achieve(achievements.DRINK_POTION)
        self.affect(hero)

    def aim(self, hero: Hero, direction: Direction) -> None:
        foe = foe_at(hero, self.launch(hero, direction, self.sprite))
        hero.backpack.take_one(self)
        if foe is not None:
            self.affect(foe)

    def affect(self, creature: Creature) -> None:
        """Take effect."""


@mypyc_attr(allow_interpreted_subclasses=True)
class HealingPotion(Potion):
    """Restores half of full health, and cures poison."""

    name: ClassVar[str] = "healing potion"
    frequency: ClassVar[int] = 5

    def affect(self, creature: Creature) -> None:
        cure(creature, Poison)
        creature.heal(creature.max_health // 2)


@mypyc_attr(allow_interpreted_subclasses=True)
class MendingPotion(Potion):
    """Restores 2 health a turn, for 20 turns."""

    name: ClassVar[str] = "mending potion"
    sprite: ClassVar[str] = "potion_mending"

    def affect(self, creature: Creature) -> None:
        Regeneration().start(creature)


@mypyc_attr(allow_interpreted_subclasses=True)
class HastePotion(Potion):
    """For 12 turns, every action takes half the time."""

    name: ClassVar[str] = "haste potion"
    sprite: ClassVar[str] = "potion_haste"

    def affect(self, creature: Creature) -> None:
        Haste().start(creature)


@mypyc_attr(allow_interpreted_subclasses=True)
class ShadowPotion(Potion):
    """Makes you invisible for 20 turns, or until you strike."""

    name: ClassVar[str] = "shadow potion"
    sprite: ClassVar[str] = "potion_shadow"

    def affect(self, creature: Creature) -> None:
        Invisibility().start(creature)


@mypyc_attr(allow_interpreted_subclasses=True)
class VenomPotion(Potion):
    """Poisons and slows. It is meant for throwing."""

    name: ClassVar[str] = "venom potion"
    sprite: ClassVar[str] = "potion_venom"
    value: ClassVar[int] = 12

    def affect(self, creature: Creature) -> None:
        Poison().start(creature)
        Slowness().start(creature)
