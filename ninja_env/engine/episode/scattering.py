"""A text level on which the seed places the player and the exit."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u8

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.elements.player import Player
from ninja_env.engine.elements.tiles import ExitTile
from ninja_env.engine.episode.text_level import TextLevel
from ninja_env.engine.map.geometry import DIRECTION_COUNT, Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.engine.runtime.validation import SettingError

_NOWHERE: Final = -1


@final
class ScatteredLevel(LevelGenerator):
    """A text level, with a player and an exit added wherever the map has none.

    If it has neither, the player starts anywhere in its largest region. Whichever of the two is
    placed last goes in the farther half of the floor that the other can reach.
    """

    def __init__(self, text_level: TextLevel, player: type[Player]) -> None:
        super().__init__(text_level.kinds, text_level.width, text_level.height)
        self._text_level = text_level
        self._player = player
        self._start = self._first(Player)
        self._goal = self._first(ExitTile)
        exits = [kind for kind in self.kinds.classes if issubclass(kind, ExitTile)]
        self._exit: type[ExitTile] | None = exits[0] if exits else None
        self._region = vec[i64]()
        if self._start == _NOWHERE and self._goal == _NOWHERE:
            self._region = _largest_region(text_level.grid(), self.kinds.solid, self.kinds.floor)

    def build(self, dungeon: Dungeon, dice: Dice, pool: LevelPool) -> None:
        self._text_level.build(dungeon, dice, pool)
        if self._start == _NOWHERE:
            cells = self._region if self._goal == _NOWHERE else _far_floor(dungeon, self._goal)
            dungeon.place_player(self._player(), _pick(cells, dice, "player"))
        if self._goal == _NOWHERE and self._exit is not None:
            cells = _far_floor(dungeon, dungeon.player.cell)
            dungeon.place(self._exit(), _pick(cells, dice, "exit"))

    def _first(self, base: type) -> Cell:
        cells = [cell for kind, cell in self._text_level.pieces if issubclass(kind, base)]
        return cells[0] if cells else _NOWHERE


def _pick(cells: vec[i64], dice: Dice, what: str) -> Cell:
    if len(cells) == 0:
        raise SettingError(
            f"scatter=True finds no free floor for the {what}: use a map with more floor that is "
            "joined up. In a table, 0 is floor and 1 is wall."
        )
    return cells[dice.below(len(cells))]


def _far_floor(dungeon: Dungeon, origin: Cell) -> vec[i64]:
    """The farther half of the empty floor that can be reached from a cell."""
    distances = dungeon.distances(origin)
    cells = vec[i64]()
    for rank in range(1, distances.count):
        cell = distances.nearest(rank)
        if dungeon.is_floor(cell) and dungeon.is_vacant(cell):
            cells = append(cells, cell)
    return cells[len(cells) // 2 :]


def _largest_region(grid: Grid, solid: i64, floor: i64) -> vec[i64]:
    """The empty floor of the region that has most. One pass serves any number of regions."""
    seen = vec[u8]([0] * len(grid.masks))
    largest = vec[i64]()
    for first in range(len(grid.masks)):
        if seen[first] or grid.has(first, solid):
            continue
        seen[first] = 1
        region, empty = vec[i64]([first]), vec[i64]()
        done: i64 = 0
        while done < len(region):
            cell = region[done]
            done += 1
            if grid.masks[cell] == floor:
                empty = append(empty, cell)
            for direction in range(i64(DIRECTION_COUNT)):
                beside = grid.neighbour(cell, direction)
                if not (seen[beside] or grid.has(beside, solid)):
                    seen[beside] = 1
                    region = append(region, beside)
        if len(empty) > len(largest):
            largest = empty
    return largest
