"""Weapons for close quarters, in five tiers."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine import TURN_MS, Creature
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Slowness
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import EquipableItem


@mypyc_attr(allow_interpreted_subclasses=True)
class MeleeWeapon(EquipableItem):
    """Decides the damage of a blow, and how long one takes."""

    name: ClassVar[str] = "weapon"
    sign: ClassVar[str] = ")"
    sprite: ClassVar[str] = "katana"
    tier: ClassVar[int] = 1
    least: ClassVar[int] = 1
    most: ClassVar[int] = 2
    swing_ms: ClassVar[int] = 1000
    frequency: ClassVar[int] = 3

    def description(self) -> str:
        pace = f"{self.swing_ms / TURN_MS:g}"
        figures = f"Tier {self.tier}: {self.least} to {self.most} damage. Turns a blow: {pace}."
        return f"{super().description()} {figures}"

    def is_worn(self, hero: Hero) -> bool:
        return hero.weapon is self

    def wear(self, hero: Hero, on: bool) -> None:
        hero.weapon = self if on else None
        if on and self.tier > 1:
            hero.achieve(achievements.BETTER_WEAPON)

    def on_hit(self, hero: Hero, defender: Creature) -> None:
        """Runs after a blow with it has landed."""


@mypyc_attr(allow_interpreted_subclasses=True)
class Kunai(MeleeWeapon):
    """A leaf of iron: weak, but quick."""

    name: ClassVar[str] = "kunai"
    sprite: ClassVar[str] = "kunai"
    most: ClassVar[int] = 5
    swing_ms: ClassVar[int] = 800
    value: ClassVar[int] = 8
    frequency: ClassVar[int] = 0


@mypyc_attr(allow_interpreted_subclasses=True)
class Tanto(MeleeWeapon):
    """A short, straight blade."""

    name: ClassVar[str] = "tanto"
    sprite: ClassVar[str] = "tanto"
    tier: ClassVar[int] = 2
    least: ClassVar[int] = 2
    most: ClassVar[int] = 8
    swing_ms: ClassVar[int] = 900
    value: ClassVar[int] = 20
    floors: ClassVar[tuple[int, int]] = (1, 4)


@mypyc_attr(allow_interpreted_subclasses=True)
class Kusarigama(MeleeWeapon):
    """A sickle on a chain, which tangles and slows one foe in four."""

    name: ClassVar[str] = "kusarigama"
    sprite: ClassVar[str] = "kusarigama"
    tier: ClassVar[int] = 3
    least: ClassVar[int] = 3
    most: ClassVar[int] = 11
    value: ClassVar[int] = 40
    floors: ClassVar[tuple[int, int]] = (3, 6)
    tangle_chance: ClassVar[float] = 0.25

    def on_hit(self, hero: Hero, defender: Creature) -> None:
        if hero.dungeon.dice.chance(self.tangle_chance):
            Slowness().start(defender)


@mypyc_attr(allow_interpreted_subclasses=True)
class Katana(MeleeWeapon):
    """A long, curved sword."""

    name: ClassVar[str] = "katana"
    sprite: ClassVar[str] = "katana"
    tier: ClassVar[int] = 4
    least: ClassVar[int] = 4
    most: ClassVar[int] = 16
    value: ClassVar[int] = 70
    floors: ClassVar[tuple[int, int]] = (5, 9)


@mypyc_attr(allow_interpreted_subclasses=True)
class Naginata(MeleeWeapon):
    """A blade on a pole: slow, and terrible."""

    name: ClassVar[str] = "naginata"
    sprite: ClassVar[str] = "naginata"
    tier: ClassVar[int] = 5
    least: ClassVar[int] = 8
    most: ClassVar[int] = 26
    swing_ms: ClassVar[int] = 1250
    value: ClassVar[int] = 110
    floors: ClassVar[tuple[int, int]] = (8, 10)
