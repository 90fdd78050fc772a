"""How a hunter picks its next step."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.map.geometry import (
    DIRECTION_COUNT,
    DOWN,
    LEFT,
    RIGHT,
    STAY,
    UP,
    Direction,
    offset,
)
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.nearby import RANGE, NearbySearch
from ninja_env.engine.runtime.copying import Copyable


@final
class Pursuit(Copyable):
    """Directions for all of a dungeon's hunters, from one path search around their quarry."""

    def __init__(self, grid: Grid, solid: i64, blocking: i64) -> None:
        self._grid = grid
        self._solid = solid
        self._blocking = blocking
        self._search = NearbySearch(grid, solid)

    def forget(self) -> None:
        """Drop the last search, because the terrain has changed."""
        self._search.forget()

    def is_near(self, hunter: DungeonElement, quarry: DungeonElement) -> bool:
        """Whether a hunter is within `RANGE` steps of its quarry, going round walls."""
        if hunter.gap_to(quarry) > RANGE:
            return False
        # A search of its own, so that asking leaves the game exactly as it was.
        search = NearbySearch(self._grid, self._solid)
        search.search(quarry.cell)
        return search.is_within(RANGE, hunter.x - quarry.x, hunter.y - quarry.y)

    def direction(self, hunter: DungeonElement, quarry: DungeonElement) -> Direction:
        """The step that brings a hunter nearer, or `STAY` if all such steps are blocked.

        Within `RANGE` steps it follows a shortest path. From farther it heads straight for its
        quarry, closing the wider gap first.
        """
        east = hunter.x - quarry.x
        south = hunter.y - quarry.y
        wide = abs(east)
        tall = abs(south)
        across = i64(LEFT) if east > 0 else i64(RIGHT)
        along = i64(UP) if south > 0 else i64(DOWN)
        first = across if wide > tall else along
        if wide + tall <= RANGE:
            if wide + tall <= 1:
                return first if wide + tall == 1 else i64(STAY)
            self._search.search(quarry.cell)
            if self._search.is_within(RANGE, east, south):
                return self._along_path(hunter, east, south, wide + tall)
        grid = self._grid
        if not grid.has(grid.neighbour(hunter.cell, first), self._blocking):
            return first
        if wide == 0 or tall == 0:
            return STAY
        second = along if wide > tall else across
        return (
            i64(STAY) if grid.has(grid.neighbour(hunter.cell, second), self._blocking) else second
        )

    def _along_path(self, hunter: DungeonElement, east: i64, south: i64, gap: i64) -> Direction:
        grid = self._grid
        search = self._search
        steps = gap
        while not search.is_within(steps, east, south):
            steps += 2  # Every detour on a grid adds an even number of steps.
        for direction in range(i64(DIRECTION_COUNT)):
            if grid.has(grid.neighbour(hunter.cell, direction), self._blocking):
                continue
            step_east, step_south = offset(direction)
            next_east = east + step_east
            next_south = south + step_south
            in_square = -RANGE <= next_east <= RANGE and -RANGE <= next_south <= RANGE
            if in_square and search.is_within(steps - 1, next_east, next_south):
                return direction
        return STAY
