"""Armour, in five tiers, and its enchantments."""

from __future__ import annotations

from typing import ClassVar, Final

from ninja_env.engine import Constant, Creature, Dice
from ninja_env.engine.events import Injured, Noted
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Slowness, Ward, find_buff
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import EquipableItem

_GLYPH_CHANCE: Final = 0.35


class Armor(EquipableItem):
    """Blocks some of the damage of each hit."""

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
        text = f"{super().description()} Tier {self.tier}: blocks 0 to {self.most} damage."
        return text if self.glyph is None else f"{text} When struck, it often {self.glyph.effect}."

    def glows(self) -> bool:
        return self.glyph is not None

    def amount(self) -> int:
        return 0 if self.glyph is None else self.glyph.number

    def improve(self, dice: Dice) -> None:
        if dice.chance(_GLYPH_CHANCE):
            self.glyph = GLYPHS[dice.below(len(GLYPHS))]()

    def is_worn(self, hero: Hero) -> bool:
        return hero.armor is self

    def wear(self, hero: Hero, on: bool) -> None:
        hero.armor = self if on else None
        if on and self.tier > 1:
            hero.achieve(achievements.BETTER_ARMOUR)


class Tunic(Armor):
    """Dark cloth, and little more."""

    name: ClassVar[str] = "tunic"
    most: ClassVar[int] = 1
    value: ClassVar[int] = 8
    frequency: ClassVar[int] = 0
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        .....ww..ws.....
        ...wwwsTTsws....
        ..wwwwwssswss...
        ..ws.wwwsww.S...
        .....wwswws.....
        .....wswwws.....
        .....OOOoOO.....
        .....wwwOws.....
        .....wwwOss.....
        .....s.ss.S.....
        ................
        ................
        ................
    """


class PaddedCoat(Armor):
    """Layers of quilted cotton."""

    name: ClassVar[str] = "padded coat"
    tier: ClassVar[int] = 2
    most: ClassVar[int] = 3
    value: ClassVar[int] = 20
    floors: ClassVar[tuple[int, int]] = (1, 4)
    sprite: ClassVar[str] = """
        ................
        ................
        .....ww..ws.....
        ...BBBwnnwbbb...
        ..BBbBbwwbBbbn..
        .BBbBbBwsBbBnbn.
        .BbnbBbwsbBbnbn.
        .BBnBbBwsBbBnbn.
        .BbnbBbwsbBbnbn.
        .wwkRRRRRRRrkss.
        ....BbBwsBbn....
        ...BbBbwsbBbn...
        ...bBbBwsBbbn...
        ...wwwwwsssss...
        ................
        ................
    """


class LeatherVest(Armor):
    """Boiled and lacquered."""

    name: ClassVar[str] = "leather vest"
    tier: ClassVar[int] = 3
    most: ClassVar[int] = 5
    value: ClassVar[int] = 40
    floors: ClassVar[tuple[int, int]] = (3, 6)
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        ....oo....oO....
        ....oO....OO....
        ....oOo..oOO....
        ....oOOuuOOu....
        ...ooOOttOOOu...
        ...oOOOuuOOOu...
        ...oOOOttOOOu...
        ...oOOOuuOOOu...
        ...uuuuyyuuuu...
        ...oOOOuuOOOu...
        ...oOO....OOu...
        ................
        ................
    """


class ChainShirt(Armor):
    """Fine rings, sewn onto silk."""

    name: ClassVar[str] = "chain shirt"
    tier: ClassVar[int] = 4
    most: ClassVar[int] = 8
    value: ClassVar[int] = 70
    floors: ClassVar[tuple[int, int]] = (5, 9)
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        ......ssSS......
        ...wswskkSsSs...
        ..wzszsssSzszS..
        .wzszszszszszSz.
        .szS.zszszs.SzS.
        .zS..szszsz..Sz.
        .....zszszs.....
        .....szszsz.....
        ....szszszsz....
        ....zszszszS....
        ....s.s.s.S.....
        ................
        ................
    """


class Lamellar(Armor):
    """A general's laced iron scales."""

    name: ClassVar[str] = "lamellar"
    tier: ClassVar[int] = 5
    most: ClassVar[int] = 11
    value: ClassVar[int] = 110
    floors: ClassVar[tuple[int, int]] = (8, 10)
    sprite: ClassVar[str] = """
        ................
        ................
        .....y....y.....
        .yyyyRy..yRyyyY.
        .qRRuqRyyRruRRr.
        .uuuuqRRRRruuuu.
        .qRRuqRyyRruRRr.
        .uuuuRRyYRruuuu.
        .qRr.rrrrrr.Rrr.
        .....wwwwss.....
        ...qRuqRRruRr...
        ...uuuuuuuuuu...
        ..qRRuqRRruRRr..
        ..yyY.yyyY.yYY..
        ................
        ................
    """


class Glyph(Constant):
    """An enchantment that triggers on some of the melee hits that the armour's wearer takes."""

    name: ClassVar[str] = ""
    number: ClassVar[int] = 0  # in the observation
    effect: ClassVar[str] = ""
    chance: ClassVar[float] = 0.35

    def on_struck(self, hero: Hero, attacker: Creature) -> None:
        if attacker.in_play and hero.dungeon.dice.chance(self.chance):
            hero.dungeon.emit(Noted(f"The glyph of {self.name} flares."))
            self.answer(hero, attacker)

    def answer(self, hero: Hero, attacker: Creature) -> None:
        raise NotImplementedError


class Thorns(Glyph):
    """Damages the attacker."""

    name: ClassVar[str] = "thorns"
    number: ClassVar[int] = 1
    effect: ClassVar[str] = "wounds the attacker"

    def answer(self, hero: Hero, attacker: Creature) -> None:
        attacker.suffer(Injured(hero, attacker, 2 + hero.defence))


class Frost(Glyph):
    """Slows the attacker."""

    name: ClassVar[str] = "frost"
    number: ClassVar[int] = 2
    effect: ClassVar[str] = "slows the attacker"

    def answer(self, hero: Hero, attacker: Creature) -> None:
        Slowness().start(attacker)


class Stone(Glyph):
    """Gives the wearer a ward."""

    name: ClassVar[str] = "stone"
    number: ClassVar[int] = 3
    effect: ClassVar[str] = "raises a small ward"

    def answer(self, hero: Hero, attacker: Creature) -> None:
        if find_buff(hero, Ward) is None:
            Ward(2 + hero.defence).start(hero)


GLYPHS: Final[tuple[type[Glyph], ...]] = (Thorns, Frost, Stone)
