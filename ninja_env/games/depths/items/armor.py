"""Armour, in five tiers."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import Dice
from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.glyphs import GLYPHS, Glyph
from ninja_env.games.depths.items.loot import EquipableItem

_GLYPH_CHANCE: Final = 0.35


@mypyc_attr(allow_interpreted_subclasses=True)
class Armor(EquipableItem):
    """Takes a roll off the damage of each blow."""

    name: ClassVar[str] = "armour"
    sign: ClassVar[str] = "["
    sprite: ClassVar[str] = "chain_shirt"
    tier: ClassVar[int] = 1
    most: ClassVar[int] = 0
    frequency: ClassVar[int] = 3

    def __init__(self) -> None:
        super().__init__()
        self.glyph: Glyph | None = None

    def label(self) -> str:
        return self.name if self.glyph is None else f"{self.name} of {self.glyph.name}"

    def description(self) -> str:
        text = f"{super().description()} Tier {self.tier}: 0 to {self.most} off each blow."
        return text if self.glyph is None else f"{text} When struck, it often {self.glyph.effect}."

    def glows(self) -> bool:
        return self.glyph is not None

    def amount(self) -> int:
        for number, kind in enumerate(GLYPHS, 1):
            if isinstance(self.glyph, kind):
                return number
        return 0

    def improve(self, dice: Dice) -> None:
        if dice.chance(_GLYPH_CHANCE):
            self.glyph = GLYPHS[dice.below(len(GLYPHS))]()

    def is_worn(self, hero: Hero) -> bool:
        return hero.armor is self

    def wear(self, hero: Hero, on: bool) -> None:
        hero.armor = self if on else None
        if on and self.tier > 1:
            hero.achieve(achievements.BETTER_ARMOUR)


@mypyc_attr(allow_interpreted_subclasses=True)
class Tunic(Armor):
    """Dark cloth, and little more."""

    name: ClassVar[str] = "tunic"
    sprite: ClassVar[str] = "tunic"
    most: ClassVar[int] = 1
    value: ClassVar[int] = 8
    frequency: ClassVar[int] = 0


@mypyc_attr(allow_interpreted_subclasses=True)
class PaddedCoat(Armor):
    """Layers of quilted cotton."""

    name: ClassVar[str] = "padded coat"
    sprite: ClassVar[str] = "padded_coat"
    tier: ClassVar[int] = 2
    most: ClassVar[int] = 3
    value: ClassVar[int] = 20
    floors: ClassVar[tuple[int, int]] = (1, 4)


@mypyc_attr(allow_interpreted_subclasses=True)
class LeatherVest(Armor):
    """Boiled and lacquered."""

    name: ClassVar[str] = "leather vest"
    sprite: ClassVar[str] = "leather_vest"
    tier: ClassVar[int] = 3
    most: ClassVar[int] = 5
    value: ClassVar[int] = 40
    floors: ClassVar[tuple[int, int]] = (3, 6)


@mypyc_attr(allow_interpreted_subclasses=True)
class ChainShirt(Armor):
    """Fine rings, sewn onto silk."""

    name: ClassVar[str] = "chain shirt"
    sprite: ClassVar[str] = "chain_shirt"
    tier: ClassVar[int] = 4
    most: ClassVar[int] = 8
    value: ClassVar[int] = 70
    floors: ClassVar[tuple[int, int]] = (5, 9)


@mypyc_attr(allow_interpreted_subclasses=True)
class Lamellar(Armor):
    """A general's laced iron scales."""

    name: ClassVar[str] = "lamellar"
    sprite: ClassVar[str] = "lamellar"
    tier: ClassVar[int] = 5
    most: ClassVar[int] = 11
    value: ClassVar[int] = 110
    floors: ClassVar[tuple[int, int]] = (8, 10)
