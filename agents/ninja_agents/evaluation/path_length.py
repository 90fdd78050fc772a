"""How far a level's exit is, in the games that have one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ninja_env.engine import Game
from ninja_env.games.maze import CampaignGame, MazeGame

_MEASURES: dict[type[Game], Callable[[Any], int | None]] = {
    MazeGame: lambda game: game.steps_to_exit(game.dungeon.player.cell),
    CampaignGame: lambda game: None,  # Its first maze says little about the rest.
}


def path_length(game: Game) -> int | None:
    """The shortest walk from the player to the exit, or ``None`` if the game has no such thing."""
    for base in type(game).__mro__:
        if base in _MEASURES:
            return _MEASURES[base](game)
    return None
