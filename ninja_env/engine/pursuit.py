"""How a hunter picks its next step."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ninja_env.engine.copying import Copyable
from ninja_env.engine.geometry import (
    DIRECTION_COUNT,
    DOWN,
    LEFT,
    RIGHT,
    STAY,
    UP,
    Cell,
    Direction,
)
from ninja_env.engine.grid import Grid
from ninja_env.engine.paths import UNREACHED, DistanceMap

PURSUIT_RANGE: Final = 6
"""Within this many steps of its quarry, a hunter finds its way round walls."""


@final
class Pursuit(Copyable):
    """Directions for all of a dungeon's hunters, from one path search around their quarry."""

    def __init__(self, grid: Grid, solid: i64, blocking: i64) -> None:
        self._grid = grid
        self._blocking = blocking
        self._distances = DistanceMap(grid, solid, PURSUIT_RANGE)

    def forget(self) -> None:
        """Drop the last search, because the terrain has changed."""
        self._distances.forget()

    def direction(self, hunter: Cell, quarry: Cell) -> Direction:
        """The step that brings a hunter nearer, or `STAY` if all such steps are blocked."""
        grid = self._grid
        east = grid.column(quarry) - grid.column(hunter)
        south = grid.row(quarry) - grid.row(hunter)
        across: Direction = STAY if east == 0 else RIGHT if east > 0 else LEFT
        along: Direction = STAY if south == 0 else DOWN if south > 0 else UP
        gap = abs(east) + abs(south)
        if gap == 1:
            return along if east == 0 else across
        if gap <= PURSUIT_RANGE:
            self._distances.search(quarry)
            if self._distances.steps(hunter) != UNREACHED:
                return self._along_path(hunter)
        if abs(east) > abs(south):
            return self._first_open(hunter, across, along)
        return self._first_open(hunter, along, across)

    def _along_path(self, hunter: Cell) -> Direction:
        nearer = self._distances.steps(hunter) - 1
        for direction in range(i64(DIRECTION_COUNT)):
            cell = self._grid.neighbour(hunter, direction)
            if self._distances.steps(cell) == nearer and not self._grid.has(cell, self._blocking):
                return direction
        return STAY

    def _first_open(self, hunter: Cell, first: Direction, second: Direction) -> Direction:
        grid = self._grid
        if not grid.has(grid.neighbour(hunter, first), self._blocking):
            return first
        if not grid.has(grid.neighbour(hunter, second), self._blocking):
            return second
        return STAY
