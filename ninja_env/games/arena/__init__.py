"""The arena: a young wizard holds out against enemies that keep coming."""

from ninja_env.games.arena._enemies import Bat, Boar, Ghoul, Intruder
from ninja_env.games.arena._fireball import Fireball
from ninja_env.games.arena._game import ArenaGame
from ninja_env.games.arena._wizard import Wizard

__all__ = ["ArenaGame", "Bat", "Boar", "Fireball", "Ghoul", "Intruder", "Wizard"]
