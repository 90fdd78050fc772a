"""The shopkeeper, and the prices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import DIRECTIONS, Creature
from ninja_env.engine.events import Injured
from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import Loot

WARES: Final = 6

_SELLING_SHARE: Final = 4


class Shopkeeper(Creature):
    """Buys and sells for gold. Walk up to him to trade.

    Attributes:
        wares: What is still for sale, each in its own place.
    """

    name: ClassVar[str] = "shopkeeper"
    sign: ClassVar[str] = "K"
    sprite: ClassVar[str] = """
        ................
        .......gG.......
        ...OO.ggG..OO...
        ...OtooGoootO...
        ...ooooooooOO...
        ..oouuuoouuuOO..
        ..tuuwkttwkuut..
        ...tuuttkttut...
        ....tttRRttt.wy.
        ....Bbbkkbbb.yY.
        .uu.BbttttbbooY.
        .oouotttttTn....
        .uuubtttTtTn....
        ..oonnTTTTnn....
        .....OO..OO.....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..o..o.. ..oooo.. ..kook.. .oottoo. .otttto. .ootooo. ..o..o.. ........"
    )

    def __init__(self, floor: int = 1, wares: Sequence[Loot] = ()) -> None:
        super().__init__()
        self.floor = floor
        self.wares: list[Loot | None] = [*wares, *[None] * (WARES - len(wares))]

    def update(self) -> None:
        """He never moves."""

    def suffer(self, injury: Injured) -> None:
        """Nothing harms him."""

    def price(self, item: Loot) -> int:
        """What he asks for a whole stack."""
        return self._unit_price(item) * item.quantity

    def offer(self, item: Loot) -> int:
        """What he pays for one of a stack: less than any shop asks, so no trade makes gold."""
        return self._unit_price(item) // _SELLING_SHARE

    def can_sell(self, hero: Hero, place: int) -> bool:
        ware = self.wares[place]
        return ware is not None and self.price(ware) <= hero.gold and ware.fits(hero)

    def sell(self, hero: Hero, place: int) -> None:
        """Hand the ninja one of his wares."""
        ware = self.wares[place]
        assert ware is not None
        self.wares[place] = None
        hero.gold -= self.price(ware)
        hero.tell(f"buys the {ware.label()} for {self.price(ware)} gold")
        hero.achieve(achievements.BUY)
        ware.stow(hero)

    def buy(self, hero: Hero, item: Loot) -> None:
        """Take one of a stack from the ninja. He does not put it up for sale."""
        item.take_off(hero)
        sold = hero.backpack.take_one(item)
        hero.gold += self.offer(sold)
        hero.tell(f"sells the {sold.label()} for {self.offer(sold)} gold")
        hero.achieve(achievements.SELL)

    def _unit_price(self, item: Loot) -> int:
        return item.value * (4 + self.floor) // 4


def trader_beside(hero: Hero) -> Shopkeeper | None:
    """The shopkeeper, if the ninja is next to him."""
    dungeon = hero.dungeon
    for direction in range(i64(len(DIRECTIONS))):
        neighbour = dungeon.creature_at(dungeon.grid.neighbour(hero.cell, direction))
        if neighbour is not None and isinstance(neighbour, Shopkeeper):
            return neighbour
    return None
