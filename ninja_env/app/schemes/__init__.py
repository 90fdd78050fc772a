"""Control schemes, which turn keys and clicks into a game's actions."""

from __future__ import annotations

from ninja_env.app.schemes.keys import KeyScheme
from ninja_env.app.schemes.roguelike import RoguelikeScheme
from ninja_env.app.schemes.scheme import Scheme, SchemeContext
from ninja_env.app.schemes.twin_stick import TwinStickScheme
from ninja_env.envs import PART_SEPARATOR


def scheme_for(context: SchemeContext) -> Scheme:
    """Return the scheme that suits a game's actions and controls."""
    game = context.game
    if getattr(game, "windows", ()):
        return RoguelikeScheme(context)
    has_parts = any(PART_SEPARATOR in name for name in game.action_names())
    return (TwinStickScheme if has_parts and game.tick_ms is not None else KeyScheme)(context)
