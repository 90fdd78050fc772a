"""Whether a game plays by the maze's own rules, so that a proof about those holds for it.

A class of someone else's may change figures and pictures. Any code of its own could heal the player
or open a wall, unless it is known to run only before the first step, or only to show things.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Final

from ninja_env.engine import Dungeon, Game, TrapTile

_OUR_MODULES: Final = ("ninja_env.engine.", "ninja_env.games.maze.")
# These show the state, or make a piece before the first step.
_HARMLESS: Final = frozenset(
    [
        *("report", "status", "tally", "specimen", "add_info", "max_steps"),
        *("path_length", "why_impossible", "label", "glows", "description", "solid", "opaque"),
        *("__init__", "__dict__", "__weakref__", "__annotate__", "__annotate_func__"),
    ]
)
_DRAWING: Final = frozenset(["draw", "scatter", "begin", "map_size", "largest_map", "can_be_won"])


def follows_our_rules(game: Game) -> bool:
    """Whether a game plays the level that it has drawn as ours would."""
    return _foreign_code(game) <= _DRAWING


def holds_only_known_pieces(dungeon: Dungeon) -> bool:
    """Whether nothing on a level can help the player but potions."""
    things: list[Any] = [*dungeon.tiles.values(), *dungeon.loose, *dungeon.creatures]
    are_known = all(is_known(thing) for thing in [*things, *dungeon.actors()])
    return are_known and all(trap.damage >= 0 for trap in dungeon.find(TrapTile))


def is_known(thing: Any) -> bool:
    """Whether a game, a piece or another actor does only what one of ours does."""
    return not _foreign_code(thing)


def _foreign_code(thing: Any) -> frozenset[str]:
    own = getattr(thing, "__dict__", None)
    kind: Any = type(thing)
    inherited = _foreign_code_of_class(kind)
    return inherited | _code_in(own) if own else inherited


@functools.lru_cache(maxsize=256)
def _foreign_code_of_class(kind: Any) -> frozenset[str]:
    names: frozenset[str] = frozenset()
    for base in kind.__mro__:
        if base is not object and not base.__module__.startswith(_OUR_MODULES):
            names |= _code_in(vars(base))
    return names


def _code_in(members: Mapping[str, Any]) -> frozenset[str]:
    names = [name for name, each in members.items() if callable(each) or hasattr(each, "__get__")]
    return frozenset(names) - _HARMLESS
