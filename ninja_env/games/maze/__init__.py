"""The ninja maze: cross a random maze, past traps and enemies, to the exit."""

from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.generator import MazeGenerator
from ninja_env.games.maze.items import Armour, Blade, Potion
from ninja_env.games.maze.rules import MazeRules

__all__ = [
    "Armour",
    "Blade",
    "Brute",
    "Guard",
    "Hound",
    "MazeGame",
    "MazeGenerator",
    "MazeRules",
    "Ninja",
    "Potion",
]
