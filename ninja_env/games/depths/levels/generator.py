"""Draws one floor: its bare shape, and then its terrain, doors, items, monsters and traps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine import Area, Dice, Level
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.levels.rooms import (
    BossHall,
    EntranceRoom,
    ExitRoom,
    PlainRoom,
    Room,
    Shop,
    Stock,
)
from ninja_env.games.depths.tiles import Door

SHOP_FLOORS: Final = (4, 8)
_SPECIAL_ROOMS: Final = 2

SIDE: Final = 31

_ACROSS: Final = 3
_SECTORS: Final = _ACROSS * _ACROSS
_SECTOR: Final = 10
_SMALLEST_ROOM: Final = 4
_LARGEST_ROOM: Final = 7
_LOOPS: Final = 3


def draw_floor(level: Level, stock: Stock, special: Sequence[type[Room]]) -> None:
    """Draw a floor whose rooms can all be reached without a trap. The walls decide the split."""
    plan = FloorPlan(level, bool(stock.bosses))
    while not level.in_split():
        plan = FloorPlan(level, bool(stock.bosses))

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


@final
class FloorPlan:
    """A floor's layout. Each room lies in its own sector, and corridors run between sectors.

    Attributes:
        rooms: The rooms by distance from the entrance, ignoring loops. The exit is the last.
        doors: The cells where corridors meet rooms.
    """

    def __init__(self, level: Level, large_exit: bool) -> None:
        self._level = level
        self._grid = level.dungeon.grid
        self._dice = level.dice
        self.doors: list[int] = []
        order, links = self._join_sectors()
        by_sector = {
            sector: self._room(sector, large_exit and sector == order[-1]) for sector in order
        }
        self.rooms = [by_sector[sector] for sector in order]
        level.wall(0, 0, SIDE - 1, SIDE - 1)
        for room in self.rooms:
            level.room(room.left, room.top, room.right, room.bottom)
        for first, second in links:
            if second == first + 1:
                self._dig_across(by_sector[first], by_sector[second], second % _ACROSS * _SECTOR)
            else:
                self._dig_down(by_sector[first], by_sector[second], second // _ACROSS * _SECTOR)

    def _join_sectors(self) -> tuple[list[int], list[tuple[int, int]]]:
        """Grow a random tree over the sectors, then add loops that leave the exit a dead end."""
        order = [int(self._dice.below(_SECTORS))]
        depths = vec[i64]([0] * _SECTORS)  # 0 for a sector that is not joined yet
        depths[order[0]] = 1
        links: list[tuple[int, int]] = []
        while len(order) < _SECTORS:
            first, second = self._some_neighbours()
            if (depths[first] == 0) != (depths[second] == 0):
                old, new = (first, second) if depths[first] else (second, first)
                depths[new] = depths[old] + 1
                order.append(new)
                links.append((first, second))
        order.sort(key=list(depths).__getitem__)
        for _loop in range(_LOOPS):
            link = self._some_neighbours()
            if link not in links and order[-1] != link[0] and order[-1] != link[1]:
                links.append(link)
        return order, links

    def _some_neighbours(self) -> tuple[int, int]:
        along, across = int(self._dice.below(_ACROSS - 1)), int(self._dice.below(_ACROSS))
        if self._dice.below(2):
            return across * _ACROSS + along, across * _ACROSS + along + 1
        return along * _ACROSS + across, (along + 1) * _ACROSS + across

    def _room(self, sector: int, large: bool) -> Area:
        dice = self._dice
        smallest: i64 = _LARGEST_ROOM if large else _SMALLEST_ROOM
        width, height = dice.between(smallest, _LARGEST_ROOM), dice.between(smallest, _LARGEST_ROOM)
        left = sector % _ACROSS * _SECTOR + 2 + dice.between(0, _LARGEST_ROOM - width)
        top = sector // _ACROSS * _SECTOR + 2 + dice.between(0, _LARGEST_ROOM - height)
        return Area(left, top, left + width - 1, top + height - 1)

    def _dig_across(self, west: Area, east: Area, line: i64) -> None:
        start = self._dice.between(west.top, west.bottom)
        end = self._dice.between(east.top, east.bottom)
        self._level.room(west.right + 1, start, line, start)
        self._level.room(line, min(start, end), line, max(start, end))
        self._level.room(line, end, east.left - 1, end)
        self.doors += [self._grid.cell(west.right + 1, start), self._grid.cell(east.left - 1, end)]

    def _dig_down(self, north: Area, south: Area, line: i64) -> None:
        start = self._dice.between(north.left, north.right)
        end = self._dice.between(south.left, south.right)
        self._level.room(start, north.bottom + 1, start, line)
        self._level.room(min(start, end), line, max(start, end), line)
        self._level.room(end, line, end, south.top - 1)
        self.doors += [
            self._grid.cell(start, north.bottom + 1),
            self._grid.cell(end, south.top - 1),
        ]
