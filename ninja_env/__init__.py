"""A roguelike dungeon as a Gymnasium environment. Importing this registers the ids."""

from ninja_env.engine._build import COMPILED
from ninja_env.engine._checks import SettingError
from ninja_env.envs._registry import register_game, register_presets

__version__ = "0.1.0"
__all__ = ["COMPILED", "SettingError", "__version__", "register_game"]

register_presets()
