"""From the ``level`` keyword, a path or a text, to a checked map."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ninja_env.engine.checks import SettingError, brief
from ninja_env.engine.kinds import Kinds
from ninja_env.engine.player import Player
from ninja_env.engine.text_level import checked_rows
from ninja_env.files import decode_text, read_limited

MAX_LEVEL_BYTES = 2_000_000


def checked_level(level: Any, kinds: Kinds) -> str:
    """The map in its tidy form. That ends with a line break, so it is never taken for a path."""
    if not isinstance(level, str | os.PathLike):
        raise SettingError(f"level={brief(level)}: give a text map, or the path of one.")
    if isinstance(level, str) and _is_map(level):
        source, text = "level", level
        if len(text) > MAX_LEVEL_BYTES:
            raise SettingError(f"level is too long: the limit is {MAX_LEVEL_BYTES:,} characters.")
    else:
        source = os.fspath(level)
        text = decode_text(read_limited(source, MAX_LEVEL_BYTES, "a text level"), source)
    try:
        return "".join(f"{row}\n" for row in checked_rows(text, kinds))
    except SettingError as error:
        raise SettingError(f"{source}, {error}") from None


def is_level_text(value: object) -> bool:
    """Whether ``level=value`` is sure to read no file."""
    return isinstance(value, str) and ("\n" in value or "\r" in value)


def _is_map(level: str) -> bool:
    """One line is a map only if it has a player, and could not be meant as a file's name."""
    if is_level_text(level):
        return True
    return Player.sign in level and not (os.path.lexists(level) or Path(level).suffix[1:].isalpha())
