"""The observation's stats, as numbers and in words."""

from __future__ import annotations

from typing import Any, Final, final

from ninja_env.engine import Game, StatSheet, TextSheet, offset
from ninja_env.games.depths.buffs import EFFECTS, Ward, find_buff
from ninja_env.games.depths.commands import loot_underfoot
from ninja_env.games.depths.hero import MOST_FOOD, SLOTS, Hero
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.items.wands import Wand
from ninja_env.games.depths.roster import Roster
from ninja_env.games.depths.shop import WARES, Shopkeeper

KIND_SCALE: Final = 1 / 64
"""A kind of loot is shown as its number in the roster, times this."""

_AMOUNT_SCALE: Final = 1 / 16
_GOLD_SCALE: Final = 1 / 1024
_FIGURE_SCALE: Final = 1 / 32
_HEALTH_SCALE: Final = 1 / 128


@final
class _ItemNames:
    """The names of the three stats of a slot or a ware."""

    def __init__(self, place: str, detail: str) -> None:
        self.kind = f"{place}_kind"
        self.amount = f"{place}_amount"
        self.detail = f"{place}_{detail}"
        self.all = [self.kind, self.amount, self.detail]


def _all_of(places: list[_ItemNames]) -> list[str]:
    return [name for names in places for name in names.all]


def _item_slots() -> list[dict[str, Any]]:
    slots: list[dict[str, Any]] = [{"kind": "underfoot_kind", "place": "floor"}]
    verbs = ["use N", "drop N", "sell N", *[f"aim N {way}" for way in Game.actions]]
    for number, names in enumerate(_SLOT_NAMES):
        actions = {verb.replace("N", str(number)): verb for verb in verbs}
        slot = {"kind": names.kind, "worn": names.detail, "ignored": [names.amount]}
        slots.append({**slot, "actions": actions})
    for number, names in enumerate(_WARE_NAMES):
        ware = {"kind": names.kind, "place": "shop", "ignored": [names.amount, names.detail]}
        slots.append({**ware, "actions": {f"buy {number}": "buy N"}})
    return slots


_SLOT_NAMES: Final = [_ItemNames(f"slot_{n}", "worn") for n in range(SLOTS)]
_WARE_NAMES: Final = [_ItemNames(f"ware_{n}", "price") for n in range(WARES)]
_NAMES_FROM_SLOT: Final = [_all_of(_SLOT_NAMES[first:]) for first in range(SLOTS + 1)]
_SHOP_NAMES: Final = _all_of(_WARE_NAMES)
ITEM_SLOTS: Final = _item_slots()
_EFFECT_NAMES: Final = [kind.name for kind in EFFECTS]


def report_hero(sheet: StatSheet, hero: Hero) -> None:
    """The ninja's figures and effects."""
    sheet.put_clipped("health", hero.health / hero.max_health)
    sheet.put_clipped("max_health", hero.max_health * _HEALTH_SCALE)
    ward = shield_of(hero)
    sheet.put_clipped("shield", 0.0 if ward is None else ward.points / hero.max_health)
    sheet.put_clipped("food", float(hero.food) / MOST_FOOD)
    sheet.put_clipped("rank", hero.experience_rank * _FIGURE_SCALE)
    sheet.put_clipped("experience", hero.experience / hero.experience_needed)
    sheet.put_clipped("gold", hero.gold * _GOLD_SCALE)
    sheet.put_clipped("attack", hero.attack_power * _FIGURE_SCALE)
    sheet.put_clipped("defence", hero.defence * _FIGURE_SCALE)
    if hero.buffs:
        for place, name in enumerate(_EFFECT_NAMES):
            buff = find_buff(hero, EFFECTS[place])
            sheet.put_clipped(name, 0.0 if buff is None else buff.turns_left / buff.duration)
    else:
        sheet.put_zeros(_EFFECT_NAMES)
    east, south = offset(hero.intent)
    sheet.put("heading_east", float(east))
    sheet.put("heading_south", float(south))


def report_goods(sheet: StatSheet, hero: Hero, roster: Roster) -> None:
    """What lies underfoot, the backpack, and the wares of a shopkeeper who is in sight."""
    underfoot = loot_underfoot(hero)
    sheet.put_clipped("underfoot_kind", 0.0 if underfoot is None else _number(underfoot, roster))
    slots, used = hero.backpack.slots, hero.backpack.used
    for slot in range(used):
        item = slots[slot]
        is_worn = item is not None and item.is_worn(hero)
        _put_item(sheet, _SLOT_NAMES[slot], item, roster, 1.0 if is_worn else 0.0)
    sheet.put_zeros(_NAMES_FROM_SLOT[used])
    keeper = hero.dungeon.first_in_sight(Shopkeeper)
    if keeper is None:
        sheet.put_zeros(_SHOP_NAMES)
        return
    for place, names in enumerate(_WARE_NAMES):
        ware = keeper.wares[place]
        price = 0.0 if ware is None else keeper.price(ware) * _GOLD_SCALE
        _put_item(sheet, names, ware, roster, price)


def word_hero(sheet: TextSheet, hero: Hero, floor: str) -> None:
    """What `report_hero` shows, and the floor."""
    sheet.put(f"health {hero.health}/{hero.max_health}", "health", "max_health")
    sheet.put(f"food {hero.food}/{MOST_FOOD}", "food")
    progress = f"{hero.experience}/{hero.experience_needed}"
    sheet.put(f"rank {hero.experience_rank}, experience {progress}", "rank", "experience")
    sheet.put(f"gold {hero.gold}", "gold")
    sheet.put(f"attack {hero.attack_power}", "attack")
    sheet.put(f"defence {hero.defence}", "defence")
    sheet.put(f"floor {floor}", "floor")
    for buff in hero.buffs:
        sheet.put(f"{buff.name} for {buff.turns_left} turns", buff.name)
        if isinstance(buff, Ward):
            sheet.put(f"shield {buff.points}", "shield")


def word_goods(sheet: TextSheet, hero: Hero) -> None:
    """What `report_goods` shows."""
    if (underfoot := loot_underfoot(hero)) is not None:
        sheet.put(f"to pick up: {underfoot.name}", "underfoot_kind")
    for slot, names in enumerate(_SLOT_NAMES):
        if (item := hero.backpack.slots[slot]) is not None:
            charges = f", {item.amount()} charges" if isinstance(item, Wand) else ""
            text = f"{slot} {item.label()}{charges}{', worn' if item.is_worn(hero) else ''}"
            sheet.put(text, *names.all, line="Bag")
    if (keeper := hero.dungeon.first_in_sight(Shopkeeper)) is not None:
        for place, names in enumerate(_WARE_NAMES):
            if (ware := keeper.wares[place]) is not None:
                text = f"{place} {ware.label()}, {keeper.price(ware)} gold"
                sheet.put(text, *names.all, line="For sale")


def shield_of(hero: Hero) -> Ward | None:
    """The ninja's shield, if one is up."""
    ward = find_buff(hero, Ward)
    return ward if isinstance(ward, Ward) else None


def _put_item(
    sheet: StatSheet, names: _ItemNames, item: Loot | None, roster: Roster, detail: float
) -> None:
    if item is None:
        sheet.put_zeros(names.all)
    else:
        sheet.put_clipped(names.kind, _number(item, roster))
        sheet.put_clipped(names.amount, item.amount() * _AMOUNT_SCALE)
        sheet.put_clipped(names.detail, detail)


def _number(item: Loot, roster: Roster) -> float:
    if not item.roster_number:  # Every step shows every item, so it is looked up only once.
        item.roster_number = roster.numbers.get(type(item), 0)
    return float(item.roster_number) * KIND_SCALE
