"""From the ``level`` keyword, a path or a text, to a checked map."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ninja_env.engine import Game, Kinds, Player, SettingError, brief, checked_rows, kinds_of
from ninja_env.files import decode_text, read_limited

MAX_LEVEL_BYTES = 2_000_000


def checked_level(level: Any, game: type[Game]) -> str:
    """The map in its tidy form. That ends with a line break, so it is never taken for a path."""
    kinds = kinds_of(game)
    advice = f"level={brief(level)}: give a text map, or the path of one."
    if not isinstance(level, str | os.PathLike) or not level:
        raise SettingError(advice)
    if isinstance(level, str) and _is_map(level, kinds):
        source, text = "level", level
        if len(text) > MAX_LEVEL_BYTES:
            raise SettingError(f"level is too long: the limit is {MAX_LEVEL_BYTES:,} characters.")
    else:
        source = os.fspath(level)
        try:
            text = decode_text(read_limited(source, MAX_LEVEL_BYTES, "a text level"), source)
        except OSError as error:
            raise SettingError(f"{advice} Reading it failed: {error.strerror}.") from None
    try:
        return "".join(f"{row}\n" for row in checked_rows(text, kinds, game.single_exit))
    except SettingError as error:
        raise SettingError(f"{source}, {error}") from None


def is_level_text(value: object) -> bool:
    """Whether ``level=value`` is sure to read no file."""
    return isinstance(value, str) and ("\n" in value or "\r" in value)


def _is_map(level: str, kinds: Kinds) -> bool:
    """One line that names no file is a map if it is all signs, or has a player and no suffix."""
    if is_level_text(level):
        return True
    if os.path.lexists(level):
        return False
    all_signs = set(level) <= set(kinds.legend)
    return all_signs or (Player.sign in level and not Path(level).suffix[1:].isalpha())
