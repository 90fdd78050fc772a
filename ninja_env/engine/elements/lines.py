"""Straight lines along rows and columns, for whatever shoots or charges."""

from __future__ import annotations

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.map.geometry import DOWN, LEFT, RIGHT, STAY, UP, Cell, Direction


def reach(source: DungeonElement, direction: Direction) -> Cell:
    """Where a missile ends: on the first creature in its way, or else short of a solid tile."""
    dungeon = source.dungeon
    cell = source.cell
    while not dungeon.is_solid(ahead := dungeon.grid.neighbour(cell, direction)):
        cell = ahead
        if not dungeon.is_free(cell):
            break
    return cell


def line_to(source: DungeonElement, target: Creature) -> Direction:
    """The way in which a missile would reach ``target``; `STAY` if there is none."""
    direction: Direction = STAY
    if source.x == target.x and source.y != target.y:
        direction = UP if target.y < source.y else DOWN
    elif source.y == target.y and source.x != target.x:
        direction = LEFT if target.x < source.x else RIGHT
    if direction != STAY and reach(source, direction) == target.cell:
        return direction
    return STAY
