"""From one level, in any form that a user may give, to a checked map."""

from __future__ import annotations

import itertools
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
from ninja_env.envs.levels.formats import (
    XSB,
    MapText,
    from_csv,
    from_rows,
    from_text,
    is_table,
    refuse_other_notations,
    without_comments,
    xsb_legend,
    xsb_maps,
)
from ninja_env.files import decode_text, read_limited

MAX_LEVEL_BYTES = 2_000_000
TABLE_SUFFIXES = (".csv", ".tsv")

_TOO_LONG = f"is too long: the limit is {MAX_LEVEL_BYTES:,} characters."
_NOT_TEXT = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".npy", ".npz")
_ADVICE = "give a text map, or the path of one, or a list of rows, or a 2-D array."
_ONLY_ONE = "give the rows of one level, or pass several levels as level_set."


class Source(NamedTuple):
    """One level as it was given.

    Attributes:
        content: Its text or its rows.
        path: Its file, if it has one.
        line: Its first line there, if that is a collection of levels, and else 0.
    """

    content: str | list[Any]
    path: str = ""
    line: int = 0

    @property
    def name(self) -> str:
        """What results call it."""
        name = Path(self.path).name
        return f"{name}, line {self.line}" if name and self.line else name


def checked_level(level: Any, game: type[Game], legend: Mapping[str, str], scatter: bool) -> str:
    """One level's map, in its tidy form."""
    first, *others = itertools.islice(sources_in(level, game, legend, "level"), 2)
    if others:
        raise SettingError(
            f"{first.path or 'level'} has several levels: pass it as level_set, which on the "
            "command line is --set level_set=PATH."
        )
    return checked_map(first, game, legend, scatter, "level")


def sources_in(
    level: Any, game: type[Game], legend: Collection[str], keyword: str
) -> Iterator[Source]:
    """Read one level or, if the game's files are collections, all those of one text."""
    kinds, path = kinds_of(game), ""
    signs = {*kinds.legend, *legend, *(xsb_legend(kinds) if game.level_format == XSB else ())}
    if not isinstance(level, str | os.PathLike) or not level:
        yield Source(_rows_of(level, keyword))
        return
    if isinstance(level, str) and _is_map(level, signs):
        if len(level) > MAX_LEVEL_BYTES:
            raise SettingError(f"{keyword} {_TOO_LONG}")
        text = level.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    else:
        text = _read(path := os.fspath(level), keyword)
    is_collection = game.level_format == XSB and not path.lower().endswith(TABLE_SUFFIXES)
    maps = xsb_maps(text, signs) if is_collection else iter(())
    for line, drawing in itertools.chain([next(maps, (0, text))], maps):
        yield Source(drawing, path, line)


def checked_map(
    source: Source, game: type[Game], legend: Mapping[str, str], scatter: bool, keyword: str
) -> str:
    """The map in its tidy form. That ends with a line break, so it is never taken for a path."""
    kinds, where = kinds_of(game), source.path or keyword
    if game.level_format == XSB:
        legend = {**xsb_legend(kinds), **legend}
    try:
        text, numbers = _in_our_signs(source, legend, kinds)
        numbers = numbers or range(source.line or 1, MAX_LEVEL_BYTES + 2)
        if game.level_format == XSB:
            refuse_other_notations(text, kinds, numbers)
        rows = checked_rows(text, kinds, game.single_exit, scatter, numbers)
    except SettingError as error:
        raise SettingError(f"{where}, {error}") from None
    tidy = "".join(f"{row}\n" for row in rows)
    if len(tidy) > MAX_LEVEL_BYTES:
        raise SettingError(f"{where} {_TOO_LONG}")
    try:
        game.check_text_level(tidy)
    except SettingError as error:
        raise SettingError(f"{where}, line {numbers[0]}: {error}") from None
    return tidy


def is_level_text(value: object) -> bool:
    """Whether ``level=value`` is sure to read no file."""
    return isinstance(value, str) and ("\n" in value or "\r" in value)


def _in_our_signs(source: Source, legend: Mapping[str, str], kinds: Kinds) -> MapText:
    content = source.content
    if not isinstance(content, str):
        return from_rows(content, legend, kinds)
    content = without_comments(content)
    if source.path.lower().endswith(TABLE_SUFFIXES) or is_table(content, {*kinds.legend, *legend}):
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
    if path.lower().endswith(_NOT_TEXT):
        raise SettingError(
            f"{path} is no text map: load it yourself, as with numpy.load, and pass a 2-D array in "
            "which 0 is floor and 1 is wall. Or save that with numpy.savetxt."
        )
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
        if array.size > MAX_LEVEL_BYTES:
            raise SettingError(f"{keyword} {_TOO_LONG}")
        return array.tolist()
    is_list = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    return list(value[: MAX_SIDE + 1]) if is_list else value
