"""The ninja maze: cross a random maze, past traps and enemies, to the exit."""

from ninja_env.games.maze._campaign import CampaignGame
from ninja_env.games.maze._cast import Cast
from ninja_env.games.maze._creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze._fog import FogGame
from ninja_env.games.maze._game import MazeGame
from ninja_env.games.maze._items import Armour, Blade, Potion
from ninja_env.games.maze._tiny import TinyGame

__all__ = [
    "Armour",
    "Blade",
    "Brute",
    "CampaignGame",
    "Cast",
    "FogGame",
    "Guard",
    "Hound",
    "MazeGame",
    "Ninja",
    "Potion",
    "TinyGame",
]
