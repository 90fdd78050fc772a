"""Draws one floor, in stages: terrain, doors, items, monsters and traps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from ninja_env.engine import Dice, Level
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.levels.plan import Plan
from ninja_env.games.depths.levels.room import Room, Stock
from ninja_env.games.depths.levels.rooms import BossHall, EntranceRoom, ExitRoom, PlainRoom, Shop
from ninja_env.games.depths.tiles import Door

SHOP_FLOORS: Final = (4, 8)
_SPECIAL_ROOMS: Final = 2


def draw_floor(level: Level, stock: Stock, special: Sequence[type[Room]]) -> None:
    """Draw a floor whose rooms can all be reached without a trap. The walls decide the split."""
    plan = Plan(level, bool(stock.bosses))
    while not level.in_split():
        plan = Plan(level, bool(stock.bosses))

    kinds = _room_kinds(len(plan.rooms), stock, special, level.dice)
    rooms = [kind(level, plan.rooms[index], stock) for index, kind in enumerate(kinds)]
    for room in rooms:
        room.terrain()
    for cell in plan.doors:
        level.dungeon.place(Door(), cell)
    for room in rooms:
        room.items()
    # Every floor is guaranteed one rice ball.
    plain = [room for index, room in enumerate(rooms) if kinds[index] is PlainRoom]
    level.dice.choice(plain).leave(RiceBall())
    for room in rooms:
        room.monsters()
    for room in rooms:
        room.traps()


def _room_kinds(
    count: int, stock: Stock, special: Sequence[type[Room]], dice: Dice
) -> list[type[Room]]:
    """Return each room's class: the entrance first, the exit last, and the rest shuffled."""
    chosen: list[type[Room]] = []
    if special:
        first = int(dice.below(len(special)))
        chosen += [special[(first + index) % len(special)] for index in range(_SPECIAL_ROOMS)]
    if stock.floor in SHOP_FLOORS:
        chosen.append(Shop)
    between: list[type[Room]] = [PlainRoom] * (count - 2 - len(chosen))
    for kind in chosen:
        between.insert(dice.below(len(between) + 1), kind)
    return [EntranceRoom, *between, BossHall if stock.bosses else ExitRoom]
