"""From levels, in any form that a user may give, to checked maps."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ninja_env.engine import (
    MAX_SIDE,
    TOO_LARGE,
    Game,
    Player,
    SettingError,
    brief,
    checked_rows,
    kinds_of,
    known_signs,
)
from ninja_env.envs.levels import formats
from ninja_env.files import decode_text, read_limited

MAX_LEVEL_BYTES = 2_000_000
MAX_LEVELS = 10_000
MAX_SET_CELLS = 5_000_000

_TABLE_SUFFIXES = (".csv", ".tsv")
_SUFFIXES = (".txt", ".lay", ".map", ".xsb", ".sok", *_TABLE_SUFFIXES)
_NOT_LEVELS = (".", "~$")  # Hidden files, and those that Office keeps beside an open one
_TOO_LONG = f"is too long: the limit is {MAX_LEVEL_BYTES:,} characters."
_NOT_TEXT = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".npy", ".npz")
_DOCUMENTS = (".rtf", ".doc", ".docx", ".odt", ".pages", ".xls", ".xlsx", ".ods", ".numbers")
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


class LevelReader:
    """Reads levels for a class of game, with the keywords ``legend`` and ``scatter``.

    Each map that it gives ends with a line break, so it is never taken for a path.
    """

    def __init__(self, game: type[Game], legend: Any = None, scatter: bool = False) -> None:
        self._game, self._scatter = game, scatter
        self._kinds = kinds = kinds_of(game)
        self._is_xsb = game.level_format == formats.XSB
        self._legend = formats.xsb_legend(kinds) if self._is_xsb else {}
        if not isinstance(legend, Mapping | None):
            raise SettingError(
                f"legend={brief(legend)}: use a dict from the map's signs to ours, such as "
                '{"S": "@", "G": ">"}.'
            )
        for theirs, ours in (legend or {}).items():
            if not (isinstance(ours, str) and ours in kinds.legend):
                raise SettingError(
                    f"legend maps {brief(theirs)} to {brief(ours)}, which is no sign of this game: "
                    f"use one of {known_signs(kinds)}."
                )
            self._legend[formats.sign_of(theirs)] = str(ours)
        self._signs = {*kinds.legend, *self._legend}

    def level(self, level: Any) -> str:
        """The map of the keyword ``level``."""
        first, *others = itertools.islice(self._sources_in(level, "level"), 2)
        if others:
            raise SettingError(
                f"{first.path or 'level'} has several levels: pass it as level_set, which on the "
                "command line is --set level_set=PATH."
            )
        return self._checked(first, "level")

    def level_set(self, level_set: Any) -> list[str]:
        """The maps of a folder, a list of levels, or a file of many."""
        texts, cells = [], 0
        for index, source in enumerate(self.sources(level_set)):
            texts.append(text := self._checked(source, f"level_set[{index}]"))
            cells += len(text) - text.count("\n")
            if cells > MAX_SET_CELLS:
                raise SettingError(
                    f"level_set may have {MAX_SET_CELLS:,} cells in all, and its first "
                    f"{index + 1:,} levels have {cells:,}: use fewer levels."
                )
        return texts

    def sources(self, level_set: Any) -> Iterator[Source]:
        """The levels of a set, read but not checked."""
        members = level_set
        if isinstance(level_set, str | os.PathLike):
            is_one = self._is_xsb and not os.path.isdir(level_set)  # noqa: PTH112
            members = [level_set] if is_one else _files_in(level_set)
        is_list = isinstance(members, Sequence) or getattr(members, "ndim", 0) > 0
        if not is_list or len(members) == 0:
            raise SettingError(f"level_set={brief(level_set)}: give a folder, or a list of levels.")
        if len(members) > MAX_LEVELS:
            raise SettingError(
                f"level_set has {len(members):,} levels: use at most {MAX_LEVELS:,}."
            )
        each = (self._sources_in(x, f"level_set[{at}]") for at, x in enumerate(members))
        for count, source in enumerate(itertools.chain.from_iterable(each)):
            if count == MAX_LEVELS:
                raise SettingError(
                    f"level_set has more than {MAX_LEVELS:,} levels: list fewer of its files."
                )
            yield source

    def _sources_in(self, level: Any, keyword: str) -> Iterator[Source]:
        """Read one level or, if the game's files are collections, all those of one text."""
        if not isinstance(level, str | os.PathLike) or not level:
            yield Source(_rows_of(level, keyword))
            return
        path = ""
        if isinstance(level, str) and _is_map(level, self._signs):
            if len(level) > MAX_LEVEL_BYTES:
                raise SettingError(f"{keyword} {_TOO_LONG}")
            text = level.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        else:
            text = _read(path := os.fspath(level), keyword)
        is_collection = self._is_xsb and not path.lower().endswith(_TABLE_SUFFIXES)
        maps = formats.xsb_maps(text, self._signs) if is_collection else iter(())
        for line, drawing in itertools.chain([next(maps, (0, text))], maps):
            yield Source(drawing, path, line)

    def _checked(self, source: Source, keyword: str) -> str:
        kinds, where = self._kinds, source.path or keyword
        try:
            text, numbers = self._in_our_signs(source)
            numbers = numbers or range(source.line or 1, MAX_LEVEL_BYTES + 2)
            if self._is_xsb:
                formats.refuse_other_notations(text, kinds, numbers)
            rows = checked_rows(text, kinds, self._game.single_exit, self._scatter, numbers)
        except SettingError as error:
            raise SettingError(f"{where}, {error}") from None
        tidy = "".join(f"{row}\n" for row in rows)
        if len(tidy) > MAX_LEVEL_BYTES:
            raise SettingError(f"{where} {_TOO_LONG}")
        try:
            self._game.check_text_level(tidy)
        except SettingError as error:
            raise SettingError(f"{where}, line {numbers[0]}: {error}") from None
        return tidy

    def _in_our_signs(self, source: Source) -> formats.MapText:
        if not isinstance(source.content, str):
            return formats.from_rows(source.content, self._legend, self._kinds)
        text = formats.without_comments(source.content)
        if source.path.lower().endswith(_TABLE_SUFFIXES) or formats.is_table(text, self._signs):
            return formats.from_csv(text, self._legend, self._kinds)
        return formats.from_text(text, self._legend)


def level_names(level_set: Any, game: type[Game], legend: Any = None) -> list[str]:
    """The name of each level's file, or nothing for a level that has no file."""
    return [source.name for source in LevelReader(game, legend).sources(level_set)]


def is_level_text(value: object) -> bool:
    """Whether ``level=value`` is sure to read no file."""
    return isinstance(value, str) and ("\n" in value or "\r" in value)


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
    if path.lower().endswith(_DOCUMENTS):
        raise SettingError(f"{path} is not plain text: export it as .txt, or a sheet as .csv.")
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


def _files_in(folder: str | os.PathLike[str]) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            seen = [Path(x) for x in entries if not (x.name.startswith(_NOT_LEVELS) or x.is_dir())]
    except (OSError, ValueError) as error:
        raise SettingError(
            f"level_set={brief(os.fspath(folder))}: give a folder, or a list of levels. For one "
            f"level, use level. Reading it failed: {getattr(error, 'strerror', error)}."
        ) from None
    files = [path for path in seen if path.name.lower().endswith(_SUFFIXES)]
    if not files:
        raise SettingError(
            f"{os.fspath(folder)} has no levels: put files in it that end in "
            f"{', '.join(_SUFFIXES)}, or give level_set a list of paths."
        )
    if others := sorted(path.name for path in {*seen} - {*files}):
        _say_once(
            f"Skipped {len(others):,} of the files in {os.fspath(folder)}: {brief(others)}. A "
            f"level's name ends in one of {', '.join(_SUFFIXES)}."
        )
    return sorted(files, key=_natural_order)


@cache
def _say_once(text: str) -> None:
    """One command reads its folder several times."""
    print(text, file=sys.stderr)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """The same on every system, with level-2 before level-10."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name
