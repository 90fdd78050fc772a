"""Creatures that hunt the player, and how they pick their steps."""

from __future__ import annotations

from typing import ClassVar, final

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.creature import Creature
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
from ninja_env.engine.runtime.validation import SettingError


@mypyc_attr(allow_interpreted_subclasses=True)
class Enemy(Creature):
    """A creature that walks toward the player and attacks by stepping into them.

    Attributes:
        speed: Its actions per enemy turn: 2 is twice a turn, 0.5 every other turn.
    """

    speed: ClassVar[float] = 1.0

    def update(self) -> None:
        self.step_toward(self.dungeon.player)

    def step_toward(self, target: Creature) -> None:
        """Take the step that `direction_to` gives. Stepping into the player attacks them."""
        direction = self.direction_to(target)
        if direction != STAY:
            self.step(direction)

    def direction_to(self, target: Creature) -> Direction:
        """The way toward ``target``: round walls within six steps, else straight. Or `STAY`."""
        return self.dungeon.pursuit.direction(self, target)

    @property
    def resting(self) -> bool:
        """Whether it will sit out the coming step."""
        return self.time >= self.dungeon.turn_end

    @property
    def alert(self) -> bool:
        """Whether it has noticed the player: it is near enough to find its way round walls."""
        return self.dungeon.pursuit.is_near(self, self.dungeon.player)

    @property
    def asleep(self) -> bool:
        """Whether it sleeps, in a game where enemies do."""
        return False

    def pace_ms(self) -> i64:
        speed = self.speed
        if not speed > 0.0:
            raise SettingError(
                f"{type(self).__name__}.speed={speed:g}: use a number above 0. "
                "To make it stand still, override update()."
            )
        return max(1, int(float(self.dungeon.enemy_turn_ms) / speed))

    def occupy_cell(self) -> None:
        super().occupy_cell()
        self.dungeon.enemy_index.add(self)

    def vacate_cell(self) -> None:
        super().vacate_cell()
        self.dungeon.enemy_index.remove(self)

    def first_delay(self) -> i64:
        # An enemy slower than the player acts in the last of the player's turns that it spans.
        return max(0, self.interval - self.dungeon.turn_ms)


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
