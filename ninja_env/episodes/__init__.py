"""Whole episodes: played at the keyboard, watched in the window, filmed, or recorded."""

import importlib
from typing import TYPE_CHECKING, Any

from ninja_env.episodes._gif import save_gif
from ninja_env.episodes._replay import Replay, ReplayMismatchError

if TYPE_CHECKING:
    from ninja_env.episodes._keyboard import play
    from ninja_env.episodes._watching import film_episode

__all__ = ["Replay", "ReplayMismatchError", "film_episode", "play", "save_gif"]

# These load pygame, which checking a replay does not need.
_ON_DEMAND = {"film_episode": "_watching", "play": "_keyboard"}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_ON_DEMAND[name]}"), name)
