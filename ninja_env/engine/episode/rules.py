"""A game's checked keywords, and what the engine makes of the standard ones."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.elements.kinds import SIGHT_MARKS, Kinds
from ninja_env.engine.elements.player import Player
from ninja_env.engine.elements.tiles import FloorTile, WallTile
from ninja_env.engine.episode.keywords import LEVEL_KEYWORDS
from ninja_env.engine.episode.scattering import ScatteredLevel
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
        text_levels: The level of the keyword ``level``, those of ``level_set``, or none.
        is_level_set: Whether they are those of ``level_set``.
        scatters: Whether the seed places pieces on them.
        winnable: Whether a level that cannot be won is drawn again.
        is_rehearsal: Whether these rules are only being tried out, by `rehearse`.
    """

    def __init__(self, game: Any, given: Mapping[str, Any] | None = None) -> None:
        self.values = values = _checked(game.keywords, given or {})
        self.kinds = kinds = kinds_of(game)
        self.player: type[Player] = next(kind for kind in kinds.classes if issubclass(kind, Player))
        self.sight: i64 = whole_number("sight", values.get("sight") or 0, 0, MAX_SIGHT)
        self.miss_chance = real_number("miss_chance", values.get("miss_chance") or 0, 0, 1)
        self.winnable = bool(values.get("winnable"))
        self.is_rehearsal = False
        self.is_level_set = bool(values.get("level_set"))
        level = values.get("level")
        texts = values.get("level_set") or ([] if level is None else [level])
        self.scatters = bool(texts and values.get("scatter"))
        self.text_levels = tuple([self._text_level(text.split()) for text in texts])
        used = game.scatter_uses if self.scatters else ()
        self.unused = tuple([name for name in game.level_replaces if texts and name not in used])

    def largest_text_level(self) -> tuple[int, int]:
        """The most columns, and the most rows, that any of the `text_levels` has."""
        widths = [int(level.width) for level in self.text_levels]
        return max(widths), max([int(level.height) for level in self.text_levels])

    def _text_level(self, rows: list[str]) -> LevelGenerator:
        level = TextLevel(self.kinds, rows)
        return ScatteredLevel(level, self.player) if self.scatters else level

    def __getitem__(self, name: str) -> Any:
        value = self.values.get(name)
        if value is None and name not in self.values:
            known_names("keyword", [name], self.values)
        return value


def _checked(keywords: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for text levels are checked first, since any other may depend on them."""
    values: dict[str, Any] = {}
    for name in sorted(keywords, key=lambda name: name not in LEVEL_KEYWORDS):
        keyword = keywords[name]
        values[name] = keyword.check(name, given.get(name, keyword.default), values)
    return {name: values[name] for name in keywords}


def kinds_of(game: Any) -> Kinds:
    """The table for a class of game. Walls, floor and a player need not be listed."""
    has_player = any(issubclass(kind, Player) for kind in game.pieces)
    pieces = (WallTile, FloorTile, *([] if has_player else [Player]), *game.pieces)
    fog = [name for name in SIGHT_MARKS if "sight" in game.keywords and name not in game.marks]
    return _shared_kinds(pieces, (*game.marks, *fog))


@functools.lru_cache(maxsize=64)
def _shared_kinds(pieces: tuple[Any, ...], marks: tuple[str, ...]) -> Kinds:
    return Kinds(pieces, marks)
