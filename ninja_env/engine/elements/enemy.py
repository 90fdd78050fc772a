"""Creatures that hunt the player, and how they pick their steps."""

from __future__ import annotations

from typing import ClassVar

from librt.vecs import append, pop
from mypy_extensions import i64

from ninja_env.engine.elements.creature import Creature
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
from ninja_env.engine.map.nearby import RANGE, NearbySearch
from ninja_env.engine.runtime.actor import place_in
from ninja_env.engine.runtime.validation import SettingError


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
        dungeon, east, south = self.dungeon, self.x - target.x, self.y - target.y
        wide, tall = abs(east), abs(south)
        across = i64(LEFT) if east > 0 else i64(RIGHT)
        along = i64(UP) if south > 0 else i64(DOWN)
        first = across if wide > tall else along  # It closes the wider gap first.
        if wide + tall <= RANGE:
            if wide + tall <= 1:
                return first if wide + tall == 1 else i64(STAY)
            dungeon.pursuit.search(target.cell)
            if dungeon.pursuit.is_within(RANGE, east, south):
                return _along_path(self, east, south)
        if _is_open(self, first):
            return first
        second = along if wide > tall else across
        return second if wide and tall and _is_open(self, second) else i64(STAY)

    @property
    def resting(self) -> bool:
        """Whether it will sit out the coming step."""
        return self.time >= self.dungeon.turn_end

    @property
    def alert(self) -> bool:
        """Whether it has noticed the player: it is near enough to find its way round walls."""
        dungeon, player = self.dungeon, self.dungeon.player
        if self.gap_to(player) > RANGE:
            return False
        # A search of its own, so that asking leaves the game exactly as it was.
        search = NearbySearch(dungeon.grid, dungeon.kinds.solid)
        search.search(player.cell)
        return search.is_within(RANGE, self.x - player.x, self.y - player.y)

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
        self.dungeon.living_enemies = append(self.dungeon.living_enemies, self)

    def vacate_cell(self) -> None:
        super().vacate_cell()
        enemies = self.dungeon.living_enemies
        self.dungeon.living_enemies, _ = pop(enemies, place_in(enemies, self))

    def first_delay(self) -> i64:
        # An enemy slower than the player acts in the last of the player's turns that it spans.
        return max(0, self.interval - self.dungeon.turn_ms)


def _along_path(hunter: Enemy, east: i64, south: i64) -> Direction:
    """The first step of a shortest path, from this offset to the origin of the last search."""
    search = hunter.dungeon.pursuit
    steps = abs(east) + abs(south)
    while not search.is_within(steps, east, south):
        steps += 2  # Every detour on a grid adds an even number of steps.
    for direction in range(i64(DIRECTION_COUNT)):
        step_east, step_south = offset(direction)
        next_east, next_south = east + step_east, south + step_south
        in_square = -RANGE <= next_east <= RANGE and -RANGE <= next_south <= RANGE
        is_nearer = in_square and search.is_within(steps - 1, next_east, next_south)
        if is_nearer and _is_open(hunter, direction):
            return direction
    return STAY


def _is_open(hunter: Enemy, direction: Direction) -> bool:
    dungeon = hunter.dungeon
    return dungeon.is_free(dungeon.grid.neighbour(hunter.cell, direction))
