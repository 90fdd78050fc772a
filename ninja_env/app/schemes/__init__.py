"""Control schemes, which turn keys and clicks into a game's actions."""

from __future__ import annotations

from pkgutil import resolve_name

from ninja_env.app.schemes.exploring import ExploringScheme
from ninja_env.app.schemes.scheme import (
    ARROWS,
    KeyScheme,
    Scheme,
    SchemeContext,
    TwinStickScheme,
    as_meant,
)
from ninja_env.envs import parts_of


def scheme_for(context: SchemeContext) -> Scheme:
    """Return the scheme that suits a game's actions and controls."""
    game = context.game
    if game.key_scheme:
        own: type[Scheme] = resolve_name(game.key_scheme)
        return own(context)
    if game.tick_ms is None and set(ARROWS) <= set(game.action_names()):
        return ExploringScheme(context)
    has_parts = any(len(parts) > 1 for parts in parts_of(game).values())
    return (TwinStickScheme if has_parts and game.tick_ms is not None else KeyScheme)(context)
