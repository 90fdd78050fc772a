"""Enchantments on armour."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import Constant, Creature
from ninja_env.engine.events import Injured, Noted
from ninja_env.games.depths.buffs import Slowness, Ward, find_buff
from ninja_env.games.depths.hero import Hero


@mypyc_attr(allow_interpreted_subclasses=True)
class Glyph(Constant):
    """An enchantment that triggers on some of the melee hits that the armour's wearer takes."""

    name: ClassVar[str] = ""
    effect: ClassVar[str] = ""
    chance: ClassVar[float] = 0.35

    def on_struck(self, hero: Hero, attacker: Creature) -> None:
        if attacker.in_play and hero.dungeon.dice.chance(self.chance):
            hero.dungeon.emit(Noted(f"The glyph of {self.name} flares."))
            self.answer(hero, attacker)

    def answer(self, hero: Hero, attacker: Creature) -> None:
        raise NotImplementedError


@mypyc_attr(allow_interpreted_subclasses=True)
class Thorns(Glyph):
    """Damages the attacker."""

    name: ClassVar[str] = "thorns"
    effect: ClassVar[str] = "wounds the attacker"

    def answer(self, hero: Hero, attacker: Creature) -> None:
        attacker.suffer(Injured(hero, attacker, 2 + hero.defence))


@mypyc_attr(allow_interpreted_subclasses=True)
class Frost(Glyph):
    """Slows the attacker."""

    name: ClassVar[str] = "frost"
    effect: ClassVar[str] = "slows the attacker"

    def answer(self, hero: Hero, attacker: Creature) -> None:
        Slowness().start(attacker)


@mypyc_attr(allow_interpreted_subclasses=True)
class Stone(Glyph):
    """Gives the wearer a ward."""

    name: ClassVar[str] = "stone"
    effect: ClassVar[str] = "raises a small shield"

    def answer(self, hero: Hero, attacker: Creature) -> None:
        if find_buff(hero, Ward) is None:
            Ward(2 + hero.defence).start(hero)


GLYPHS: Final[tuple[type[Glyph], ...]] = (Thorns, Frost, Stone)
