"""Turning each form of a map into text in the game's signs.

Every sign keeps its line and its column, so that a later error points into the user's own file.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ninja_env.engine import (
    MAX_SIDE,
    TOO_LARGE,
    FloorTile,
    Kinds,
    SettingError,
    WallTile,
    unknown_sign,
)

_ROW_OF_NUMBERS = re.compile(r"^[ \t]*+\d[\d.eE+\-;, \t]*+$", re.MULTILINE)
_ROW_OF_CELLS = re.compile(r"\S?+(?:\t\S?+)++")
# In this order, a decimal comma or a space after a comma is not taken for the delimiter.
_DELIMITERS = ";,\t "

_MOVING_AI_SIGNS = dict.fromkeys(".GS", FloorTile.sign) | dict.fromkeys("@OTW", WallTile.sign)
_MOVING_AI_START = re.compile(r"\s*type\s+octile\b")
_MOVING_AI_HEADER = re.compile(
    r"\s*type\s+octile\s+height\s+(\d{1,9})\s+width\s+(\d{1,9})\s+map[^\S\n]*$", re.MULTILINE
)

# A line such as ----- that touches the outer wall of a map.
_DIVIDER = re.compile(
    r"^(?P<above>[-_ ]*+#[#\-_ ]*+\n)([-_*.+$])\2{2,}+ *+$"
    r"|^([-_*.+$])\3{2,}+ *+(?P<below>\n[-_ ]*+#[#\-_ ]*+)$",
    re.MULTILINE,
)
_HEADING = re.compile(r"#++ ++[^\W\d_]{2}[^#]*+")
_PROSE = re.compile(r"^;|[^\W\d_]{2}|\d$")
_RUN_LENGTH = re.compile(r"\d[-#$.*(]")
_SOK_LETTERS = {"p": "@", "P": "+", "b": "$", "B": "*"}

SPACE = " "
XSB = "xsb"


class MapText(NamedTuple):
    """A map in the game's signs, and each line's number if it is not simply its place."""

    text: str
    line_numbers: Sequence[int] = ()


def from_text(text: str, legend: Mapping[str, str]) -> MapText:
    """A map that was typed, or a Moving AI map, which its header gives away."""
    if _MOVING_AI_START.match(text):
        return _from_moving_ai(text, legend)
    if SPACE not in legend or not text.strip():
        return MapText(_translated(text, legend))
    # Editors add and strip spaces, so the map is the smallest rectangle round its visible signs.
    lines = [line.rstrip() for line in text.split("\n")]
    drawn = [y for y, line in enumerate(lines) if line]
    left = min(len(lines[y]) - len(lines[y].lstrip()) for y in drawn)
    width = min(max(map(len, lines)) - left, MAX_SIDE)  # What is larger is refused later.
    for y in range(drawn[0], drawn[-1] + 1)[: MAX_SIDE + 1]:
        lines[y] = lines[y][:left] + _translated(lines[y][left:].ljust(width), legend)
    return MapText("\n".join(lines))


def without_comments(text: str) -> str:
    """Blank the header and the footer that NumPy writes round numbers. Elsewhere, # is a wall."""
    lines = ["" if _HEADING.fullmatch(line) else line for line in text.split("\n")]
    is_numbers = all(_ROW_OF_NUMBERS.fullmatch(line) for line in lines if line.strip())
    return "\n".join(lines) if is_numbers and any(lines) else text


def is_table(text: str, signs: Collection[str]) -> bool:
    """Whether a text has a row of numbers that is no row of these signs, or tabs between all."""
    if "\t" in text and all(_ROW_OF_CELLS.fullmatch(line) for line in text.split("\n") if line):
        return True
    return any({*row[0].strip()}.difference(signs) for row in _ROW_OF_NUMBERS.finditer(text))


def xsb_legend(kinds: Kinds) -> dict[str, str]:
    """The other ways in which Sokoban's files write floor."""
    return dict.fromkeys(" _", kinds.sign_of([FloorTile]))


def xsb_maps(text: str, signs: Collection[str]) -> Iterator[tuple[int, str]]:
    """Each map among a collection's titles and comments, and the number of its first line."""
    known, rows = "".join(signs) + "\t", list[str]()
    has_several = text.count("@") + text.count("+") > 1
    if has_several or {*"".join(text.split())}.difference(signs):  # A bare map keeps every row.
        text = _DIVIDER.sub(lambda match: (match["above"] or "") + (match["below"] or ""), text)
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if _is_row(line.strip(), known, bool(rows)):
            rows.append(line + "\n")
        elif rows:
            if len({*"".join("".join(rows).split())}) > 1:  # One sign alone is a dividing line.
                yield number - len(rows), "".join(rows)
            rows = []


def _is_row(line: str, known: str, is_in_map: bool) -> bool:
    """A row with a wrong sign counts too, so that it is refused and not skipped as a comment."""
    if not line.strip(known):
        return bool(line)
    if _HEADING.fullmatch(line):
        return False
    is_wall = line.startswith("#" if is_in_map else "##")
    return is_wall or ("#" in line and not _PROSE.search(line))


def refuse_other_notations(text: str, kinds: Kinds, line_numbers: Sequence[int]) -> None:
    """The usual advice for an unknown sign, a legend, would turn such a map into another."""
    if (count := _RUN_LENGTH.search(text)) and count[0][0] not in kinds.legend:
        line = line_numbers[text.count("\n", 0, count.start())]
        raise SettingError(
            f"line {line}: {count[0]} is a run length. Write each sign out, as ### for 3#."
        )
    if (letter := re.search("[pPbB]", text)) and letter[0] not in kinds.legend:
        line = line_numbers[text.count("\n", 0, letter.start())]
        raise SettingError(
            f"line {line}: {letter[0]!r} is one of the letters that some files have for the player "
            f"and the boxes. Pass legend={_SOK_LETTERS}."
        )


def from_csv(text: str, legend: Mapping[str, str], kinds: Kinds) -> MapText:
    """A table as a spreadsheet or NumPy saves it."""
    lines = text.split("\n")
    inner = "".join(map(str.strip, lines))
    delimiter = next((each for each in _DELIMITERS if each in inner), None)
    if delimiter is None:
        return from_text(text, {**_table_signs(kinds), **legend})
    table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: dict[int, list[str]] = {}
    try:
        for cells in table:
            if len(cells) > 1 or "".join(cells).strip():  # A blank line is no row.
                rows[table.line_num] = _without_blank_end(cells)
    except csv.Error as error:
        raise SettingError(f"line {table.line_num}: this is no table ({error}).") from None
    # A spreadsheet also saves the empty rows round a table.
    filled = [number for number, cells in rows.items() if cells]
    numbers = [number for number in rows if filled and filled[0] <= number <= filled[-1]]
    return from_rows([rows[number] for number in numbers], legend, kinds, numbers)


def from_rows(
    rows: Sequence[Any], legend: Mapping[str, str], kinds: Kinds, line_numbers: Sequence[int] = ()
) -> MapText:
    """Rows that are each a string or a list of cells. A cell may also be 0 (floor) or 1 (wall)."""
    numbers = line_numbers or range(1, len(rows) + 1)
    if len(rows) > MAX_SIDE:
        raise SettingError(f"line {numbers[MAX_SIDE]}, column 1: {TOO_LARGE}")
    signs = {**{sign: sign for sign in kinds.legend}, **_table_signs(kinds), **legend}
    lines = []
    for number, row in zip(numbers, rows, strict=True):
        if len(row) > MAX_SIDE:
            raise SettingError(f"line {number}, column {MAX_SIDE + 1}: {TOO_LARGE}")
        if isinstance(row, str):
            lines.append(_translated(row, legend))
        else:
            lines.append(_line_of(row, number, signs, kinds))
    if SPACE in legend:
        width = max(map(len, lines), default=0)
        lines = [line.ljust(width, legend[SPACE]) for line in lines]
    return MapText("\n".join(lines), line_numbers)


def _table_signs(kinds: Kinds) -> dict[str, str]:
    return {"0": kinds.sign_of([FloorTile]), "1": WallTile.sign}


def _without_blank_end(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _line_of(cells: Iterable[Any], number: int, signs: Mapping[str, str], kinds: Kinds) -> str:
    line = []
    for column, sign in enumerate(map(sign_of, cells), 1):
        if sign not in signs:
            raise SettingError(
                f"line {number}, column {column}: {unknown_sign(sign, kinds, True)} In a table, "
                "0 is floor and 1 is wall, and there are no headings."
            )
        line.append(signs[sign])
    return "".join(line)


def _from_moving_ai(text: str, legend: Mapping[str, str]) -> MapText:
    header = _MOVING_AI_HEADER.match(text)
    if header is None:
        raise SettingError(
            "line 1: a Moving AI map starts with the four lines 'type octile', 'height H', "
            "'width W' and 'map'. Mend its header."
        )
    height, width = map(int, header.groups())
    if max(height, width) > MAX_SIDE:
        raise SettingError(f"its header says {height} rows of {width} signs, but {TOO_LARGE}")
    body = text[header.end() :]
    rows = body.split()
    if len(rows) != height or max(map(len, rows), default=0) != width:
        raise SettingError(
            f"its header says {height} rows of {width} signs, but it has {len(rows)} rows of "
            f"{max(map(len, rows), default=0)}: copy the file again, or mend its header."
        )
    signs = {**_MOVING_AI_SIGNS, **legend}
    signs.pop(SPACE, None)
    return MapText("\n" * header.group().count("\n") + _translated(body, signs))


def _translated(text: str, legend: Mapping[str, str]) -> str:
    """All signs are replaced at once, so that none is replaced twice."""
    return text.translate({ord(sign): ours for sign, ours in legend.items() if len(sign) == 1})


def sign_of(cell: Any) -> str:
    """A table's cell as text. ``1``, ``1.0`` and ``True`` are alike, and a blank is a space."""
    text = cell.decode("latin-1") if isinstance(cell, bytes) else str(cell)
    if len(text) == 1 and not text.isspace():
        return text
    text = text.strip()
    if text.lower() in ("false", "true"):
        return str(int(text.lower() == "true"))
    with suppress(ValueError):
        number = float(text)
        if number.is_integer():
            return str(int(number))
    return text or SPACE
