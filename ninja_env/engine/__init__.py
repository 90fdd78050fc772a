"""The engine that every game shares. Subclass these to add tiles, creatures and items."""

from ninja_env.engine._actor import Actor
from ninja_env.engine._buff import Buff
from ninja_env.engine._creature import Creature
from ninja_env.engine._dice import Dice
from ninja_env.engine._dungeon import Dungeon
from ninja_env.engine._element import DungeonElement
from ninja_env.engine._enemy import Enemy
from ninja_env.engine._game import Game
from ninja_env.engine._geometry import DOWN, LEFT, RIGHT, STAY, UP, Point
from ninja_env.engine._item import Item
from ninja_env.engine._player import Player
from ninja_env.engine._tiles import ExitTile, FloorTile, StairsTile, Tile, TrapTile, WallTile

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
