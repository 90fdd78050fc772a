"""A game's checked keywords, and what the engine makes of the standard ones."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.kinds import SIGHT_MARKS, Kinds
from ninja_env.engine.elements.player import Player
from ninja_env.engine.elements.tiles import FloorTile, WallTile
from ninja_env.engine.episode.text_level import TextLevel
from ninja_env.engine.runtime.copying import Constant
from ninja_env.engine.runtime.validation import known_names, real_number, whole_number

MAX_SIGHT: Final = 64


@final
class Rules(Constant):
    """The value of each of a game's keywords: ``rules["size"]``.

    Attributes:
        values: The plain values that would build these rules again.
        unused: The keywords that have no effect, because a text level replaces them.
        kinds: The table of the game's pieces and marks.
        player: The class of the player.
        text_level: The level that the keyword ``level`` draws, if it is given.
    """

    def __init__(self, game: Any, given: Mapping[str, Any] | None = None) -> None:
        values: dict[str, Any] = {}
        for name, keyword in game.keywords.items():
            values[name] = keyword.check(name, (given or {}).get(name, keyword.default), values)
        self.values = values
        self.kinds = kinds = kinds_of(game)
        self.player: type[Player] = next(kind for kind in kinds.classes if issubclass(kind, Player))
        self.sight: i64 = whole_number("sight", values.get("sight") or 0, 0, MAX_SIGHT)
        self.miss_chance = real_number("miss_chance", values.get("miss_chance") or 0, 0, 1)
        text = values.get("level")
        self.text_level = None if text is None else TextLevel(kinds, text.split())
        self.unused: tuple[str, ...] = () if text is None else tuple(game.level_replaces)

    def __getitem__(self, name: str) -> Any:
        value = self.values.get(name)
        if value is None and name not in self.values:
            known_names("keyword", [name], self.values)
        return value


def kinds_of(game: Any) -> Kinds:
    """The table for a class of game. Walls, floor and a player need not be listed."""
    has_player = any(issubclass(kind, Player) for kind in game.pieces)
    pieces = (WallTile, FloorTile, *([] if has_player else [Player]), *game.pieces)
    fog = [name for name in SIGHT_MARKS if "sight" in game.keywords and name not in game.marks]
    return _shared_kinds(pieces, (*game.marks, *fog))


@functools.lru_cache(maxsize=64)
def _shared_kinds(pieces: tuple[Any, ...], marks: tuple[str, ...]) -> Kinds:
    return Kinds(pieces, marks)
