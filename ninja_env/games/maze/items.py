"""What the ninja can find."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine import Item, Player


@mypyc_attr(allow_interpreted_subclasses=True)
class Potion(Item):
    """Restores health at once, so it is wasted on the unhurt."""

    name: ClassVar[str] = "potion"
    sign: ClassVar[str] = "!"
    sprite: ClassVar[str] = "potion"
    healing: ClassVar[int] = 6

    def apply(self, player: Player) -> None:
        player.heal(self.healing)


@mypyc_attr(allow_interpreted_subclasses=True)
class Blade(Item):
    """Makes every hit stronger."""

    name: ClassVar[str] = "blade"
    sign: ClassVar[str] = "/"
    sprite: ClassVar[str] = "blade"
    bonus: ClassVar[int] = 2

    def apply(self, player: Player) -> None:
        player.attack_power += self.bonus


@mypyc_attr(allow_interpreted_subclasses=True)
class Armour(Item):
    """Softens every hit from an enemy."""

    name: ClassVar[str] = "armour"
    sign: ClassVar[str] = "["
    sprite: ClassVar[str] = "armour"
    bonus: ClassVar[int] = 1

    def apply(self, player: Player) -> None:
        player.defence += self.bonus
