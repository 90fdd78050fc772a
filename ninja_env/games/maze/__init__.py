"""The ninja maze: cross a random maze, past traps and enemies, to the exit."""

from ninja_env.games.maze.campaign import CampaignGame
from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.fog import FogGame
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.items import Armour, Blade, Potion
from ninja_env.games.maze.keywords import DEFAULT_SIZE
from ninja_env.games.maze.tabular import Pit, TabularGame
from ninja_env.games.maze.tiny import TinyGame

__all__ = [
    "Armour",
    "Blade",
    "Brute",
    "CampaignGame",
    "FogGame",
    "Guard",
    "Hound",
    "MazeGame",
    "Ninja",
    "Pit",
    "Potion",
    "TabularGame",
    "TinyGame",
]
