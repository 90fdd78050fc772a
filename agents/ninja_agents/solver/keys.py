"""What tells one state of a game from another."""

from __future__ import annotations

import functools
from typing import Any

from ninja_env.engine import Game, state_key
from ninja_env.envs import NinjaEnv


def key_of(game: Game) -> tuple[Any, ...]:
    """The level's key, with whatever a user's subclass keeps on the game itself."""
    fields = getattr(game, "__dict__", None)
    if not fields:
        return state_key(game.dungeon)
    return state_key(game.dungeon, {name: fields[name] for name in fields.keys() - _maze_fields()})


@functools.cache
def _maze_fields() -> frozenset[str]:
    """No rule reads these, but for the dungeon."""
    env = NinjaEnv()
    env.reset(seed=0)
    return frozenset(env.game.__getstate__())
