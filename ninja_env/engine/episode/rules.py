"""The keywords that a game declares, their checked values, and what the engine makes of them."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.creature import Player
from ninja_env.engine.elements.kinds import SIGHT_MARKS, Kinds
from ninja_env.engine.elements.tiles import FloorTile, WallTile
from ninja_env.engine.episode.text_level import TextLevel
from ninja_env.engine.runtime.copying import Constant
from ninja_env.engine.runtime.validation import (
    SettingError,
    brief,
    known_names,
    one_of,
    real_number,
    whole_number,
)

MAX_SIGHT: Final = 64


@mypyc_attr(allow_interpreted_subclasses=True)
class Keyword(Constant):
    """A keyword of ``gym.make``: its default, and the values that it accepts.

    ``Keyword(8, 5, 64)`` is a whole number from 5 to 64, and ``Keyword(0.1, 0, 1)`` is any number
    from 0 to 1. ``Keyword(False)`` is a switch, and ``Keyword("easy", choices=["easy", "hard"])``
    is one of some words. It also accepts ``None`` if it is ``optional``, or if that is its default.
    """

    def __init__(
        self,
        default: Any,
        low: Any = None,
        high: Any = None,
        *,
        choices: Sequence[str] = (),
        optional: Any = False,
    ) -> None:
        self.default = default
        self.low = low
        self.high = high
        self.choices = tuple(choices)
        self.optional = bool(optional) or default is None

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        """Return a user's value as a plain one, or raise `SettingError`.

        ``earlier`` holds the values of the keywords that are declared before this one. Override
        this method for a range that depends on them.
        """
        low, high = self.low, self.high
        if value is None and self.optional:
            return None
        if self.choices:
            if not all(isinstance(each, str) for each in list[Any](self.choices)):
                raise SettingError(f"The keyword {name} has choices={self.choices}: list words.")
            return one_of(name, value, self.choices)
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise SettingError(f"{name}={brief(value)}: use True or False.")
            return value
        if low is None or high is None:
            raise SettingError(
                f"The keyword {name} has no range: declare it as Keyword(default, low, high), or "
                "give it choices=."
            )
        if any(isinstance(number, float) for number in [self.default, low, high]):
            return real_number(name, value, low, high)
        return whole_number(name, value, low, high)


@final
class LevelKeyword(Keyword):
    """A keyword for text levels. The env has read and checked the maps already."""

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        if self.default is not None:
            return super().check(name, value, earlier)
        return tuple(value) if isinstance(value, list) else value


LEVEL_KEYWORDS: Final[dict[str, Keyword]] = {
    "level": LevelKeyword(None),
    "level_set": LevelKeyword(None),
    "legend": LevelKeyword(None),
    "scatter": LevelKeyword(False),
}
"""A game takes all of these or, if it takes out ``level``, none."""


@final
class Rules(Constant):
    """The value of each of a game's keywords: ``rules["size"]``.

    Attributes:
        values: The plain values that would build these rules again.
        unused: The keywords that have no effect, because a text level replaces them.
        kinds: The table of the game's pieces and marks.
        player: The class of the player.
        texts: The map of the keyword ``level``, those of ``level_set``, or none.
        text_levels: What builds each of them.
        is_level_set: Whether they are those of ``level_set``.
        scatters: Whether the seed places pieces on them.
        winnable: Whether a generated level that cannot be won is drawn again.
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
        self.texts: tuple[str, ...] = tuple(texts)
        self.scatters = bool(texts and values.get("scatter"))
        player = self.player if self.scatters else None
        self.text_levels = tuple([TextLevel(kinds, text.split(), player) for text in texts])
        used = game.scatter_uses if self.scatters else ()
        self.unused = tuple([name for name in game.level_replaces if texts and name not in used])

    def largest_text_level(self) -> tuple[int, int]:
        """The most columns, and the most rows, that any of the `text_levels` has."""
        widths = [int(level.width) for level in self.text_levels]
        return max(widths), max([int(level.height) for level in self.text_levels])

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
    player = next((kind for kind in game.pieces if issubclass(kind, Player)), Player)
    pieces = (WallTile, FloorTile, *([] if player in game.pieces else [player]), *game.pieces)
    fog = [name for name in SIGHT_MARKS if "sight" in game.keywords and name not in game.marks]
    signs = [
        (sign, tuple([player if kind is Player else kind for kind in stack]))
        for sign, stack in game.text_signs.items()
    ]
    return _shared_kinds(pieces, (*game.marks, *fog), tuple(signs))


@functools.lru_cache(maxsize=64)
def _shared_kinds(pieces: tuple[Any, ...], marks: tuple[str, ...], signs: tuple[Any, ...]) -> Kinds:
    return Kinds(pieces, marks, dict(signs))
