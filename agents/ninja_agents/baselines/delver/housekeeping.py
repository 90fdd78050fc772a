"""What the scripted ninja does between fights: eat, equip items, trade and rest."""

from __future__ import annotations

from ninja_agents.baselines.delver.fighting import threats
from ninja_agents.baselines.delver.pack import carried, is_junk, is_upgrade, on
from ninja_env.engine import STAY
from ninja_env.games.depths import (
    ACTIONS,
    MOST_FOOD,
    READ_GUIDEBOOK,
    READ_SCROLL,
    Guidebook,
    HastePotion,
    HealingPotion,
    Hero,
    Loot,
    MappingScroll,
    MendingPotion,
    RiceBall,
    Shopkeeper,
    Wand,
    WardingScroll,
    trader_beside,
)

_RESTED = 0.85
_WORTH_BUYING = (HealingPotion, RiceBall, WardingScroll, MendingPotion, HastePotion, Wand)


def keep_house(hero: Hero) -> int | None:
    """Return an action that eats, equips, reads, drops or rests, unless a mob is hunting."""
    items = hero.backpack.items()
    if threats(hero):
        return None
    chores = [
        carried(hero, RiceBall) if hero.food + RiceBall.food <= MOST_FOOD else None,
        next((item for item in items if is_upgrade(hero, item)), None),
        None if hero.has_done(READ_GUIDEBOOK) else carried(hero, Guidebook),
        None if hero.has_done(READ_SCROLL) else carried(hero, MappingScroll),
    ]
    for item in chores:
        if item is not None:
            return on(hero, "use", item)
    junk = [item for item in items if is_junk(hero, item)]
    if junk and None not in hero.backpack.slots:
        return on(hero, "drop", min(junk, key=lambda item: item.value))
    return STAY if hero.food > 0 and hero.health < _RESTED * hero.max_health else None


def trade(hero: Hero) -> int | None:
    """Return an action that trades with the shopkeeper, if he is next to the ninja."""
    keeper = trader_beside(hero)
    return None if keeper is None else deal_with(hero, keeper)


def deal_with(hero: Hero, keeper: Shopkeeper) -> int | None:
    """Sell the junk, then buy the most useful ware that the ninja can afford."""
    for item in hero.backpack.items():
        if is_junk(hero, item) and keeper.offer(item) > 0:
            return on(hero, "sell", item)
    wishes = [
        (rank, place)
        for place, ware in enumerate(keeper.wares)
        if ware is not None and keeper.can_sell(hero, place) and (rank := _wish(hero, ware)) >= 0
    ]
    return ACTIONS[f"buy {min(wishes)[1]}"] if wishes else None


def _wish(hero: Hero, ware: Loot) -> int:
    if is_upgrade(hero, ware):
        return 0
    return next((rank for rank, kind in enumerate(_WORTH_BUYING, 1) if isinstance(ware, kind)), -1)
