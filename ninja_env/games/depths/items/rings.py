"""Rings, which work by being worn."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import EquipableItem


@mypyc_attr(allow_interpreted_subclasses=True)
class Ring(EquipableItem):
    """Changes one thing about its wearer, for as long as it is worn."""

    name: ClassVar[str] = "ring"
    sign: ClassVar[str] = "="
    sprite: ClassVar[str] = "ring_hawk"
    value: ClassVar[int] = 50
    frequency: ClassVar[int] = 1
    accuracy: ClassVar[int] = 0
    evasion: ClassVar[int] = 0
    noise: ClassVar[float] = 1.0
    turns_a_bite: ClassVar[int] = 1

    def glows(self) -> bool:
        return True

    def is_worn(self, hero: Hero) -> bool:
        return hero.ring is self

    def wear(self, hero: Hero, on: bool) -> None:
        hero.ring = self if on else None
        if on:
            hero.achieve(achievements.WEAR_RING)


@mypyc_attr(allow_interpreted_subclasses=True)
class HawkRing(Ring):
    """Adds 12 to accuracy."""

    name: ClassVar[str] = "hawk ring"
    sprite: ClassVar[str] = "ring_hawk"
    accuracy: ClassVar[int] = 12


@mypyc_attr(allow_interpreted_subclasses=True)
class CatRing(Ring):
    """Adds 6 to evasion, and sleepers wake a third as often."""

    name: ClassVar[str] = "cat ring"
    sprite: ClassVar[str] = "ring_cat"
    evasion: ClassVar[int] = 6
    noise: ClassVar[float] = 0.33


@mypyc_attr(allow_interpreted_subclasses=True)
class TortoiseRing(Ring):
    """Food lasts twice as long."""

    name: ClassVar[str] = "tortoise ring"
    sprite: ClassVar[str] = "ring_tortoise"
    turns_a_bite: ClassVar[int] = 2
