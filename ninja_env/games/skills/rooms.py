"""Exploration: a chain of rooms, in which nothing pays or points the way before the exit."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final

from ninja_env.engine import (
    Area,
    Creature,
    DungeonElement,
    ExitTile,
    FloorTile,
    Game,
    Keyword,
    Level,
    Status,
)

PITCH: Final = 5
"""The rooms lie in rows and columns, whose walls are about this far apart."""


class Screen(FloorTile):
    """A paper screen between two rooms. Walk through it."""

    name: ClassVar[str] = "screen"
    sign: ClassVar[str] = "+"
    sprite: ClassVar[str] = """
        uuuuuuuuuuuuuuuu
        uOOOOOOOOOOOOOOu
        uOwwwwOwwOwwwwOu
        uOwwwtOwtOwwwtOu
        uOwwttOttOwwttOu
        uOOOOOOOOOOOOOOu
        uOwwwwRRRRwwwwOu
        uOwwwRRqRRRwwtOu
        uOwwtRRRRRrwttOu
        uOOOOORRRrOOOOOu
        uOwwwwOwwOwwwwOu
        uOwwwtOwtOwwwtOu
        uOwtttOttOwtttOu
        uOOOOOOOOOOOOOOu
        uOOOOOOOOOOOOOOu
        uuuuuuuuuuuuuuuu
    """
    pixel_icon: ClassVar[str] = (
        "oooooooo ossoosso ossoosso oooooooo oooooooo ossoosso ossoosso oooooooo"
    )

    def on_enter(self, creature: Creature) -> None:
        self.dungeon.remove(self)
        self.dungeon.game.scores["rooms_found"] += 1


class RoomsGame(Game):
    """Find the exit in the last of some rooms."""

    title: ClassVar[str] = "Rooms"
    aim: ClassVar[str] = "Find the exit, somewhere behind the paper screens."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = (Screen, ExitTile)
    keywords: ClassVar[Mapping[str, Keyword | None]] = {"rooms": Keyword(4, 2, 24)}
    rewards: ClassVar[Mapping[str, float]] = {"step": 0.0}
    score_names: ClassVar[tuple[str, ...]] = ("rooms_found",)
    baselines: ClassVar[Mapping[str, Any]] = {"planner": "ninja_agents.baselines:SubgoalPlanner"}
    training: ClassVar[Mapping[str, Any]] = {
        **{"steps": 3_000_000, "validate_every": 500_000, "num_envs": 512, "batch_size": 2048},
        "gamma": 0.97,
    }
    level_replaces: ClassVar[Sequence[str]] = ("rooms",)

    def max_steps(self) -> int:
        return step_limit(self.rules)

    def map_size(self, depth: int) -> tuple[int, int]:
        side = PITCH * (math.isqrt(2 * self.rules["rooms"]) + 1) + 2
        return side, side

    def draw(self, level: Level) -> None:
        xs = [x + level.dice.below(2) for x in range(0, level.width, PITCH)]
        ys = [y + level.dice.below(2) for y in range(0, level.height, PITCH)]
        rooms = [
            level.room(xs[column] + 1, ys[row] + 1, xs[column + 1] - 1, ys[row + 1] - 1)
            for column, row in wander(level, len(xs) - 1, self.rules["rooms"])
        ]
        for number in range(1, len(rooms)):
            level.put(Screen(), doorway(level, rooms[number - 1], rooms[number]))
        level.put_player(rooms[0])
        level.put(ExitTile(), rooms[-1])

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self.scores["rooms_found"] = 1

    def status(self) -> Status:
        status = super().status()
        status.add_figure("Rooms", self.scores["rooms_found"])
        status.light_radius = 4  # A person then sees as much as an agent does.
        return status

    def subgoal(self) -> DungeonElement:
        """Where ``planner`` goes next."""
        return self.dungeon.nearest_exit()


@functools.lru_cache(maxsize=64)
def step_limit(rules: Any) -> int:
    """A text level has one room more than it has screens."""
    rooms: int = max([rules["rooms"], *[text.count(Screen.sign) + 1 for text in rules.texts]])
    return 30 * rooms


def wander(level: Level, side: int, length: int) -> list[tuple[int, int]]:
    """A random walk over a square of rooms, which never enters one twice."""
    walk = [(int(level.dice.below(side)), int(level.dice.below(side)))]
    while len(walk) < length:
        column, row = walk[-1]
        around = [(column - 1, row), (column + 1, row), (column, row - 1), (column, row + 1)]
        onward = [(x, y) for x, y in around if 0 <= x < side and 0 <= y < side]
        onward = [place for place in onward if place not in walk]
        if not onward:
            level.retry()
        walk.append(level.dice.choice(onward))
    return walk


def doorway(level: Level, room: Area, other: Area) -> tuple[int, int]:
    """A random point of the wall between two rooms."""
    if room.top == other.top:
        return max(room.left, other.left) - 1, level.dice.between(room.top, room.bottom)
    return level.dice.between(room.left, room.right), max(room.top, other.top) - 1
