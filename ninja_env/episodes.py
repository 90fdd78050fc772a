"""Whole episodes: played at the keyboard, filmed, or recorded."""

import importlib
from typing import TYPE_CHECKING, Any

from ninja_env.replays import Replay, ReplayMismatchError, save_gif

if TYPE_CHECKING:
    from ninja_env.app import play, show_film
    from ninja_env.replays.films import film_episode

__all__ = ["Replay", "ReplayMismatchError", "film_episode", "play", "save_gif", "show_film"]

# These load pygame, which checking a replay does not need.
_ON_DEMAND = {
    "film_episode": "ninja_env.replays.films",
    "play": "ninja_env.app",
    "show_film": "ninja_env.app",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_ON_DEMAND[name]), name)
