"""The observation's stats."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ninja_env.engine import StatSheet, offset
from ninja_env.games.depths.buffs import EFFECTS, Ward, find_buff
from ninja_env.games.depths.commands import loot_underfoot
from ninja_env.games.depths.hero import MOST_FOOD, SLOTS, Hero
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.roster import Roster
from ninja_env.games.depths.shop import WARES, trader_in_sight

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


_SLOT_NAMES: Final = [_ItemNames(f"slot_{n}", "worn") for n in range(SLOTS)]
_WARE_NAMES: Final = [_ItemNames(f"ware_{n}", "price") for n in range(WARES)]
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
    for index in range(len(_EFFECT_NAMES)):
        buff = find_buff(hero, EFFECTS[index]) if hero.buffs else None
        sheet.put_clipped(
            _EFFECT_NAMES[index], 0.0 if buff is None else buff.turns_left / buff.duration
        )
    east, south = offset(hero.intent)
    sheet.put("heading_east", float(east))
    sheet.put("heading_south", float(south))


def report_goods(sheet: StatSheet, hero: Hero, roster: Roster) -> None:
    """What lies underfoot, the backpack, and the wares of a shopkeeper who is in sight."""
    underfoot = loot_underfoot(hero)
    sheet.put_clipped("underfoot_kind", 0.0 if underfoot is None else _number(underfoot, roster))
    slots = hero.backpack.slots
    for slot in range(i64(SLOTS)):
        item = slots[slot]
        is_worn = item is not None and item.is_worn(hero)
        _put_item(sheet, _SLOT_NAMES[slot], item, roster, 1.0 if is_worn else 0.0)
    keeper = trader_in_sight(hero.dungeon)
    for place in range(i64(WARES)):
        ware = None if keeper is None else keeper.wares[place]
        price = 0.0 if keeper is None or ware is None else keeper.price(ware) * _GOLD_SCALE
        _put_item(sheet, _WARE_NAMES[place], ware, roster, price)


def shield_of(hero: Hero) -> Ward | None:
    """The ninja's shield, if one is up."""
    ward = find_buff(hero, Ward) if hero.buffs else None
    return ward if isinstance(ward, Ward) else None


def _put_item(
    sheet: StatSheet, names: _ItemNames, item: Loot | None, roster: Roster, detail: float
) -> None:
    sheet.put_clipped(names.kind, 0.0 if item is None else _number(item, roster))
    sheet.put_clipped(names.amount, 0.0 if item is None else item.amount() * _AMOUNT_SCALE)
    sheet.put_clipped(names.detail, detail)


def _number(item: Loot, roster: Roster) -> float:
    return roster.numbers.get(type(item), 0) * KIND_SCALE
