"""Whether a game plays by the maze's own rules, so that a proof about those holds for it.

A class of someone else's may change figures and pictures. Any code of its own could heal the player
or open a wall, unless it is known only to draw the level, or only to show things.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Final

from ninja_env.engine import Enemy, Game, Item, Player, StairsTile, TrapTile, WallTile

_OUR_MODULES: Final = "ninja_env.games.maze."
_ENGINES: Final[tuple[Any, ...]] = (Game, WallTile, TrapTile, StairsTile, Item, Enemy, Player)
_OUR_BASES: Final = frozenset([base for kind in _ENGINES for base in kind.__mro__])
# `begin` is not among these, since it can change a level that has been judged.
_HARMLESS: Final = frozenset(
    [
        *("draw", "scatter", "map_size", "largest_map", "can_be_won", "why_impossible"),
        *("report", "status", "tally", "specimen", "add_info", "max_steps", "path_length"),
        *("report_text", "explain_actions", "label", "glows", "description", "solid", "opaque"),
        *("__init__", "__dict__", "__weakref__", "__annotate__", "__annotate_func__"),
    ]
)


def has_our_rules(game: Any) -> bool:
    """Whether a class of game and all its pieces do only what ours do."""
    return all(_is_known_class(kind) for kind in [game, *game.pieces])


def holds_only_known_pieces(game: Game) -> bool:
    """Whether nothing that was drawn on a level can help the player but potions. This is slow."""
    dungeon = game.dungeon
    things: list[Any] = [game, *dungeon.tiles.values(), *dungeon.loose, *dungeon.creatures]
    are_known = all(is_known(thing) for thing in [*things, *dungeon.actors()])
    return are_known and all(trap.damage >= 0 for trap in dungeon.find(TrapTile))


def is_known(thing: Any) -> bool:
    """Whether a game, a piece or another actor does only what one of ours does."""
    kind: Any = type(thing)
    own = getattr(thing, "__dict__", None)
    return _is_known_class(kind) and not (own and _has_code(own))


@functools.lru_cache(maxsize=256)
def _is_known_class(kind: Any) -> bool:
    return all(
        base in _OUR_BASES or base.__module__.startswith(_OUR_MODULES) or not _has_code(vars(base))
        for base in kind.__mro__
    )


def _has_code(members: Mapping[str, Any]) -> bool:
    names = [name for name, each in members.items() if callable(each) or hasattr(each, "__get__")]
    return not _HARMLESS.issuperset(names)
