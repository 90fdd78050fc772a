"""The keyword ``level_set``: a folder, a list of levels, or a file of many."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ninja_env.engine import Game, SettingError, brief
from ninja_env.envs.levels.formats import XSB, sign_of
from ninja_env.envs.levels.reading import TABLE_SUFFIXES, Source, checked_map, sources_in

MAX_LEVELS = 10_000
MAX_SET_CELLS = 5_000_000

_SUFFIXES = (".txt", ".lay", ".map", ".xsb", ".sok", *TABLE_SUFFIXES)
# Hidden files, and those that Office keeps beside an open one.
_NOT_LEVELS = (".", "~$")


def checked_set(
    level_set: Any, game: type[Game], legend: Mapping[str, str], scatter: bool
) -> list[str]:
    """Each level's map, in its tidy form."""
    texts, cells = [], 0
    for index, source in enumerate(_sources(level_set, game, legend)):
        texts.append(text := checked_map(source, game, legend, scatter, f"level_set[{index}]"))
        cells += len(text) - text.count("\n")
        if cells > MAX_SET_CELLS:
            raise SettingError(
                f"level_set may have {MAX_SET_CELLS:,} cells in all, and its first {index + 1:,} "
                f"levels have {cells:,}: use fewer levels."
            )
    return texts


def level_names(level_set: Any, game: type[Game], legend: Any = None) -> list[str]:
    """The name of each level's file, or nothing for a level that has no file."""
    signs = [*map(sign_of, legend or ())]
    return [source.name for source in _sources(level_set, game, signs)]


def _sources(level_set: Any, game: type[Game], legend: Collection[str]) -> Iterator[Source]:
    members = level_set
    if isinstance(level_set, str | os.PathLike):
        is_one = game.level_format == XSB and not os.path.isdir(level_set)  # noqa: PTH112
        members = [level_set] if is_one else _files_in(level_set)
    is_list = isinstance(members, Sequence) or getattr(members, "ndim", 0) > 0
    if not is_list or len(members) == 0:
        raise SettingError(f"level_set={brief(level_set)}: give a folder, or a list of levels.")
    if len(members) > MAX_LEVELS:
        raise SettingError(f"level_set has {len(members):,} levels: use at most {MAX_LEVELS:,}.")
    each = (sources_in(x, game, legend, f"level_set[{at}]") for at, x in enumerate(members))
    for count, source in enumerate(itertools.chain.from_iterable(each)):
        if count == MAX_LEVELS:
            raise SettingError(
                f"level_set has more than {MAX_LEVELS:,} levels: list fewer of its files."
            )
        yield source


def _files_in(folder: str | os.PathLike[str]) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            files = [Path(entry) for entry in entries if _is_level_file(entry)]
    except (OSError, ValueError) as error:
        raise SettingError(
            f"level_set={brief(os.fspath(folder))}: give a folder, or a list of levels. For one "
            f"level, use level. Reading it failed: {getattr(error, 'strerror', error)}."
        ) from None
    if not files:
        raise SettingError(
            f"{os.fspath(folder)} has no levels: put files in it that end in "
            f"{', '.join(_SUFFIXES)}, or give level_set a list of paths."
        )
    return sorted(files, key=_natural_order)


def _is_level_file(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    return name.endswith(_SUFFIXES) and not name.startswith(_NOT_LEVELS) and not entry.is_dir()


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """The same on every system, with level-2 before level-10."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name
