"""Which keys play which game."""

from __future__ import annotations

from ninja_env.engine import Game
from ninja_env.episodes.schemes.arrows import ArrowScheme
from ninja_env.episodes.schemes.scheme import Desk, Scheme
from ninja_env.episodes.schemes.twin_stick import TwinStickScheme
from ninja_env.games.arena import ArenaGame

__all__ = ["Desk", "Scheme", "scheme_for"]

_SCHEMES: dict[type[Game], type[Scheme]] = {Game: ArrowScheme, ArenaGame: TwinStickScheme}


def scheme_for(desk: Desk) -> Scheme:
    """The keys of the desk's game, or of the nearest game that it is derived from."""
    return next(_SCHEMES[base] for base in type(desk.game).__mro__ if base in _SCHEMES)(desk)
