"""The engine that every game shares. Subclass these to add tiles, creatures and items."""

from ninja_env.engine.actor import Actor
from ninja_env.engine.buff import Buff
from ninja_env.engine.creature import Creature
from ninja_env.engine.dice import Dice
from ninja_env.engine.dungeon import Dungeon
from ninja_env.engine.element import DungeonElement
from ninja_env.engine.enemy import Enemy
from ninja_env.engine.game import Game
from ninja_env.engine.generator import LevelGenerator
from ninja_env.engine.geometry import DOWN, LEFT, RIGHT, STAY, UP, Point
from ninja_env.engine.item import Item
from ninja_env.engine.kinds import Kinds
from ninja_env.engine.player import Player
from ninja_env.engine.tiles import ExitTile, FloorTile, StairsTile, Tile, TrapTile, WallTile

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
    "Kinds",
    "LevelGenerator",
    "Player",
    "Point",
    "StairsTile",
    "Tile",
    "TrapTile",
    "WallTile",
]
