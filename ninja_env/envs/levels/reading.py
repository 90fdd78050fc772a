"""From one level, in any form that a user may give, to a checked map."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ninja_env.engine import (
    MAX_SIDE,
    TOO_LARGE,
    Game,
    Kinds,
    Player,
    SettingError,
    brief,
    checked_rows,
    kinds_of,
)
from ninja_env.envs.levels.formats import MapText, from_csv, from_rows, from_text
from ninja_env.files import decode_text, read_limited

MAX_LEVEL_BYTES = 2_000_000
TABLE_SUFFIXES = (".csv", ".tsv")

_ADVICE = "give a text map, or the path of one, or a list of rows, or a 2-D array."
_ONLY_ONE = "give the rows of one level, or pass several levels as level_set."


def checked_level(
    level: Any, game: type[Game], legend: Mapping[str, str], scatter: bool, keyword: str = "level"
) -> str:
    """The map in its tidy form. That ends with a line break, so it is never taken for a path."""
    kinds = kinds_of(game)
    source, content = keyword, level
    if not isinstance(level, str | os.PathLike) or not level:
        content = _rows_of(level, keyword)
    elif isinstance(level, str) and _is_map(level, {*kinds.legend, *legend}):
        if len(level) > MAX_LEVEL_BYTES:
            raise SettingError(
                f"{keyword} is too long: the limit is {MAX_LEVEL_BYTES:,} characters."
            )
        content = level.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    else:
        source = os.fspath(level)
        content = _read(source, keyword)
    try:
        text, line_numbers = _in_our_signs(content, source, legend, kinds)
        rows = checked_rows(text, kinds, game.single_exit, scatter, line_numbers)
    except SettingError as error:
        raise SettingError(f"{source}, {error}") from None
    return "".join(f"{row}\n" for row in rows)


def is_level_text(value: object) -> bool:
    """Whether ``level=value`` is sure to read no file."""
    return isinstance(value, str) and ("\n" in value or "\r" in value)


def _in_our_signs(content: Any, source: str, legend: Mapping[str, str], kinds: Kinds) -> MapText:
    if not isinstance(content, str):
        return from_rows(content, legend, kinds)
    if source.lower().endswith(TABLE_SUFFIXES):
        return from_csv(content, legend, kinds)
    return from_text(content, legend)


def _is_map(level: str, signs: set[str]) -> bool:
    """One line that names no file is a map if it is all signs, or has a player and no suffix."""
    if is_level_text(level):
        return True
    if os.path.lexists(level):
        return False
    return set(level) <= signs or (Player.sign in level and not Path(level).suffix[1:].isalpha())


def _read(path: str, keyword: str) -> str:
    try:
        if keyword == "level" and Path(path).is_dir():
            raise SettingError(f"{path} is not a file: pass a folder of levels as level_set.")
        return decode_text(read_limited(path, MAX_LEVEL_BYTES, "a text level"), path)
    except OSError as error:
        raise SettingError(
            f"{keyword}={brief(path)}: {_ADVICE} Reading it failed: {error.strerror}."
        ) from None


def _rows_of(level: Any, keyword: str) -> list[Any]:
    """The rows of a list or of any library's array, each a string or a list of cells."""
    rows = _as_list(level, keyword)
    if not isinstance(rows, list) or not rows:
        raise SettingError(f"{keyword}={brief(level)}: {_ADVICE}")
    rows = [
        row.rstrip("\r\n") if isinstance(row, str) else _as_list(row, keyword)
        for row in rows[: MAX_SIDE + 1]
    ]
    if any(isinstance(row, os.PathLike) or is_level_text(row) for row in rows):
        raise SettingError(f"{keyword} lists whole levels: {_ONLY_ONE}")
    if not all(isinstance(row, str | list) for row in rows):
        raise SettingError(f"{keyword}={brief(level)}: {_ADVICE}")
    return rows


def _as_list(value: Any, keyword: str) -> Any:
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.ndim > 2:
            raise SettingError(f"{keyword} has the shape {array.shape}: {_ONLY_ONE}")
        if max(array.shape, default=0) > MAX_SIDE:
            raise SettingError(f"{keyword} has the shape {array.shape}, but {TOO_LARGE}")
        return array.tolist()
    is_list = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    return list(value[: MAX_SIDE + 1]) if is_list else value
