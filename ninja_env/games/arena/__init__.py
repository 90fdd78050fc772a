"""The arena: a young wizard holds out against enemies that keep coming."""

from ninja_env.games.arena.enemies import Bat, Boar, Ghoul, Intruder
from ninja_env.games.arena.game import CHOICES, ArenaGame
from ninja_env.games.arena.wizard import Fireball, Wizard

__all__ = ["ArenaGame", "Bat", "Boar", "Fireball", "Ghoul", "Intruder", "Wizard"]
