"""A painter's tools: one room of a floor that is being built."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ninja_env.engine import (
    DIRECTION_COUNT,
    Cell,
    Dice,
    Dungeon,
    DungeonElement,
    Tile,
    east_of,
    greater,
    lesser,
    south_of,
)
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.items.supplies import Gold
from ninja_env.games.depths.levels.plan import Room
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.mobs.states import WANDERING
from ninja_env.games.depths.tiles import SealedStairs, Stairs

if TYPE_CHECKING:
    from ninja_env.games.depths.levels.generator import FloorGenerator


_ATTEMPTS: Final = 12
_WANDERING_CHANCE: Final = 0.3


@final
class Site:
    """Puts things at random in a room. In a crowded one, a thing may find no place."""

    def __init__(self, dungeon: Dungeon, dice: Dice, generator: FloorGenerator, room: Room) -> None:
        self.dungeon = dungeon
        self.dice = dice
        self.generator = generator
        self.floor = generator.floor
        self.room = room

    def any_cell(self, inset: i64 = 0) -> Cell:
        """A cell at least ``inset`` from the room's walls."""
        room = self.room
        x = self.dice.between(room.left + inset, room.right - inset)
        return self.dungeon.grid.cell(x, self.dice.between(room.top + inset, room.bottom - inset))

    def scatter(self, element: DungeonElement, inset: i64 = 0) -> None:
        """Put something on bare floor. Whatever blocks or hurts needs an ``inset`` of 1."""
        dungeon = self.dungeon
        for _attempt in range(_ATTEMPTS):
            cell = self.any_cell(inset)
            if dungeon.is_vacant(cell) and dungeon.grid.has(cell, dungeon.kinds.floor):
                dungeon.place(element, cell)
                return

    def leave(self, item: Loot) -> None:
        """Put an item where it can be fetched without harm, on a heap if need be."""
        dungeon = self.dungeon
        cell = self.any_cell()
        while isinstance(dungeon.tiles.get(cell), (Stairs, SealedStairs)) or not dungeon.is_free(
            cell
        ):
            cell = self.any_cell()
        dungeon.place(item, cell)

    def patch(self, kind: type[Tile], size: i64) -> None:
        """Spread a kind of tile over bare floor, by a random walk."""
        dungeon, room = self.dungeon, self.room
        x, y = self.dice.between(room.left, room.right), self.dice.between(room.top, room.bottom)
        for _step in range(size):
            cell = dungeon.grid.cell(x, y)
            if dungeon.is_free(cell) and dungeon.grid.has(cell, dungeon.kinds.floor):
                dungeon.place(kind(), cell)
            way = self.dice.below(DIRECTION_COUNT)
            x = lesser(greater(x + east_of(way), room.left), room.right)
            y = lesser(greater(y + south_of(way), room.top), room.bottom)

    def new_loot(self, family: type[Loot] = Loot) -> Loot:
        """Something of a family that is found on this floor."""
        kinds = self.generator.loot
        if family is not Loot:
            kinds = [kind for kind in kinds if issubclass(kind, family)]
        item = kinds[self.dice.below(len(kinds))]()
        item.improve(self.dice)
        return item

    def new_gold(self) -> Gold:
        return Gold(int(self.dice.between(4 + 2 * self.floor, 12 + 5 * self.floor)))

    def new_mob(self) -> Mob:
        """One of the floor's ordinary mobs, asleep or wandering."""
        kinds = self.generator.mobs
        mob = kinds[self.dice.below(len(kinds))]()
        mob.scale_to_floor(self.floor)
        if self.dice.chance(_WANDERING_CHANCE):
            mob.state = WANDERING
        return mob
