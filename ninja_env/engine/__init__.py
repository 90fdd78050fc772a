"""The engine that every game shares. Subclass these to add tiles, creatures and items."""

from ninja_env.engine.elements.buff import Buff
from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.enemy import Enemy
from ninja_env.engine.elements.item import Item
from ninja_env.engine.elements.player import Player
from ninja_env.engine.elements.tiles import (
    ExitTile,
    FloorTile,
    StairsTile,
    Tile,
    TrapTile,
    WallTile,
)
from ninja_env.engine.episode.game import Game
from ninja_env.engine.map.geometry import DOWN, LEFT, RIGHT, STAY, UP, Point
from ninja_env.engine.runtime.actor import Actor
from ninja_env.engine.runtime.dice import Dice

__all__ = [
    "DOWN",
    "LEFT",
    "RIGHT",
    "STAY",
    "UP",
    "Actor",
    "Buff",
    "Creature",
    "Dice",
    "Dungeon",
    "DungeonElement",
    "Enemy",
    "ExitTile",
    "FloorTile",
    "Game",
    "Item",
    "Player",
    "Point",
    "StairsTile",
    "Tile",
    "TrapTile",
    "WallTile",
]
