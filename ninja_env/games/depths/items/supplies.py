"""Gold and food."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import MOST_FOOD, Hero
from ninja_env.games.depths.items.loot import Consumable, Loot


class Gold(Loot):
    """Shops take it. It needs no slot."""

    name: ClassVar[str] = "gold"
    sign: ClassVar[str] = "$"
    frequency: ClassVar[int] = 0
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        ......wyy.......
        .....wyyyY......
        .....yOOOY......
        .....yyyyY......
        ...wyykOOkwyy...
        ..wyyyYkkwyyyY..
        ..yOOOYkkyOOOY..
        ..yyyyY..yyyyY..
        ..yOOOY..yOOOY..
        ..yyyYY..yyyYY..
        ...YYY....YYY...
        ................
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ........ ...yy... ..yyyy.. ..yooy.. .yyyyyy. .yyyyyy. ..o..o.."
    )

    def __init__(self, quantity: int = 1) -> None:
        super().__init__()
        self.quantity = quantity

    def fits(self, hero: Hero) -> bool:
        return True

    def stow(self, hero: Hero) -> None:
        hero.gold += self.quantity
        hero.achieve(achievements.COLLECT_GOLD)


class RiceBall(Consumable):
    """Food for 350 turns. The stomach holds 600."""

    name: ClassVar[str] = "rice ball"
    sign: ClassVar[str] = "%"
    verb: ClassVar[str] = "eat"
    value: ClassVar[int] = 10
    frequency: ClassVar[int] = 1
    food: ClassVar[int] = 350
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        .......ww.......
        ......wwww......
        .....wwwwws.....
        ....wwwwwwws....
        ....wwswwwws....
        ...wwwwwwswws...
        ..wwwwhhhhwwss..
        ..wswwhGhhwwss..
        ..wwwwhhhhwsss..
        ...ssshhhdssS...
        ................
        ................
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ...ss... ..ssss.. .ssssss. .sskkss. .sskkss. ..skks.. ...kk..."
    )

    def consume(self, hero: Hero) -> None:
        hero.food = min(hero.food + self.food, MOST_FOOD)
        hero.achieve(achievements.EAT)
