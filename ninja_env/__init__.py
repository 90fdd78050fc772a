"""A roguelike dungeon as a Gymnasium environment. Importing this registers the ids."""

from ninja_env.engine import COMPILED, SettingError
from ninja_env.envs import check_game, register_game, register_presets
from ninja_env.fallback import explain_once

__version__ = "0.3.0"
__all__ = ["COMPILED", "SettingError", "__version__", "check_game", "register_game"]

register_presets()
explain_once()
