"""Small tasks that each test one skill. Each is one file, which imports only the engine."""

from ninja_env.games.skills.crossing import CrossingGame
from ninja_env.games.skills.keys import KeysGame
from ninja_env.games.skills.memory import MemoryGame
from ninja_env.games.skills.mission import MissionGame
from ninja_env.games.skills.rooms import RoomsGame
from ninja_env.games.skills.sokoban import SokobanGame

__all__ = ["CrossingGame", "KeysGame", "MemoryGame", "MissionGame", "RoomsGame", "SokobanGame"]
