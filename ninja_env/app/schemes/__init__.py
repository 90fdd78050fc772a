"""Which keys play which game."""

from __future__ import annotations

from ninja_env.app.schemes.arrows import ArrowScheme
from ninja_env.app.schemes.roguelike import RoguelikeScheme
from ninja_env.app.schemes.scheme import Scheme, SchemeContext
from ninja_env.app.schemes.twin_stick import TwinStickScheme
from ninja_env.engine import Game
from ninja_env.games.arena import ArenaGame
from ninja_env.games.depths import DepthsGame

_SCHEMES: dict[type[Game], type[Scheme]] = {
    Game: ArrowScheme,
    ArenaGame: TwinStickScheme,
    DepthsGame: RoguelikeScheme,
}


def scheme_for(game: type[Game]) -> type[Scheme]:
    """The keys of a game, or of the nearest game that it is derived from."""
    return next(_SCHEMES[base] for base in game.__mro__ if base in _SCHEMES)
