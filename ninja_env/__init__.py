"""A roguelike dungeon as a Gymnasium environment. Importing this registers the ids."""

import importlib
from typing import Any

from ninja_env.engine import COMPILED, SettingError
from ninja_env.envs import check_game, register_game, register_presets
from ninja_env.fallback import explain_once

__version__ = "0.3.0"
__all__ = ["COMPILED", "SettingError", "__version__", "check_game", "register_game"]

register_presets()
explain_once()


def __getattr__(name: str) -> Any:
    if name != "episodes":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module("ninja_env.episodes")
