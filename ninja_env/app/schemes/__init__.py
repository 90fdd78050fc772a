"""Control schemes, which turn keys and clicks into a game's actions."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ninja_env.app.schemes.exploring import ExploringScheme
from ninja_env.app.schemes.scheme import ARROWS, Scheme, TwinStickScheme, as_meant
from ninja_env.envs import parts_of

if TYPE_CHECKING:
    from ninja_env.app.keyboard import KeyboardPlay


def scheme_for(driver: KeyboardPlay) -> Scheme:
    """Return the scheme that suits a game's actions and controls."""
    game = driver.game
    if game.key_scheme:
        own: type[Scheme] = resolve_name(game.key_scheme)
        return own(driver)
    if game.tick_ms is None:
        return (ExploringScheme if set(ARROWS) <= set(game.action_names()) else Scheme)(driver)
    has_parts = any(len(parts) > 1 for parts in parts_of(game).values())
    return (TwinStickScheme if has_parts else Scheme)(driver)
