"""How the scripted ninja judges and uses the items in its backpack."""

from __future__ import annotations

from ninja_env.engine import DIRECTION_NAMES
from ninja_env.games.depths import (
    ACTIONS,
    Armor,
    Guidebook,
    Hero,
    Loot,
    MappingScroll,
    MeleeWeapon,
    Ring,
)


def carried(hero: Hero, *kinds: type[Loot]) -> Loot | None:
    """Return a usable item of one of these classes, preferring the earlier classes."""
    usable = [item for item in hero.backpack.items() if item.use_verb(hero) or item.aim_verb()]
    return next((item for kind in kinds for item in usable if isinstance(item, kind)), None)


def on(hero: Hero, verb: str, item: Loot | None, direction: int | None = None) -> int | None:
    """Return the action that applies a verb to an item, or ``None`` if there is no item."""
    if item is None:
        return None
    way = "" if direction is None else f" {DIRECTION_NAMES[direction]}"
    return ACTIONS[f"{verb} {hero.backpack.slots.index(item)}{way}"]


def is_upgrade(hero: Hero, item: Loot) -> bool:
    if isinstance(item, MeleeWeapon):
        return item.most > hero.attack_power
    if isinstance(item, Armor):
        worn = hero.armor
        return worn is None or (item.most, item.glows()) > (worn.most, worn.glows())
    return isinstance(item, Ring) and (hero.ring is None or item.evasion > hero.ring.evasion)


def is_junk(hero: Hero, item: Loot) -> bool:
    """Whether an item is good only for selling."""
    if isinstance(item, MeleeWeapon | Armor | Ring):
        return not (item.is_worn(hero) or is_upgrade(hero, item))
    return isinstance(item, Guidebook | MappingScroll)
