"""Reading seeds from ranges, lists and files, and writing them back as text."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, groupby, islice
from tokenize import TokenError

import numpy as np

from ninja_env import SettingError
from ninja_env.engine import MAX_SEED, brief, whole_number
from ninja_env.files import decode_text, read_limited

USUAL_SEEDS = range(1000)
MAX_SEEDS = 1_000_000
_MAX_LINES = 4 * MAX_SEEDS  # A table such as episodes.csv has a row for each agent on each seed.
_MAX_FILE_BYTES = 128 * 2**20
_HEADING_WITHIN = 30_000
_NUMBER = r"\s*\+?([0-9]{1,20}(?:\.[0-9]*)?(?:[eE][-+]?[0-9]{1,3})?)\s*"
_TERM = re.compile(rf"{_NUMBER}(?::{_NUMBER})?")
_FORMS = "a seed such as 7, a range such as 0:1000 (without its end), or a list such as 3,8,20:30"
_DELIMITERS = ",;\t| "
_COMMENT = re.compile(r'\s*#|"?sep=')  # Excel's first line can name the delimiter.
# How Python, NumPy, torch and JSON print a list.
_BRACKETED = re.compile(r"(?:array\(|tensor\()?[\[({] ?(.*?) ?[\])}](?: dtype=[\w.]+)?\)?")
# How spreadsheets and their users label a row that sums up the others.
_SUMMARY_LABEL = re.compile(
    r"(?i)(grand |sub ?)?(totals?|totale?|totaal|sum|summe|suma|somme|gesamt|ergebnis|итого"
    r"|合计|合計|count|mean|average|avg|median)\b"
)


def checked_seeds(seeds: Iterable[int] | str | os.PathLike[str]) -> tuple[int, ...]:
    """Return the seeds that some numbers, a text or a file give, in order. None may repeat."""
    if isinstance(seeds, (str, os.PathLike)):
        seeds = _parse(os.fspath(seeds))
    if not isinstance(seeds, Iterable):
        raise SettingError(f"seeds={brief(seeds)}: give several, such as range(1000) or [3, 8].")
    if not (given := list(islice(seeds, MAX_SEEDS + 1))):
        raise SettingError("There are no seeds: give at least one.")
    _limit(len(given), MAX_SEEDS)
    listed = tuple(whole_number("seed", seed, 0, MAX_SEED) for seed in given)
    require_distinct("seed", listed)
    return listed


def require_distinct(kind: str, listed: Sequence[int | str]) -> None:
    """Refuse a list of seeds, tasks or agents that has one of them twice."""
    ((name, count),) = Counter(listed).most_common(1)
    if count > 1:
        raise SettingError(
            f"{kind.capitalize()} {brief(name)} is listed {count} times: list each {kind} once."
        )


def format_seeds(seeds: Sequence[int]) -> str:
    """Write seeds as ``--seeds`` takes them, with consecutive ones joined into ranges."""
    terms = []
    for _, numbered in groupby(enumerate(seeds), lambda pair: pair[1] - pair[0]):
        run = [seed for _, seed in numbered]
        terms.append(str(run[0]) if len(run) == 1 else f"{run[0]}:{run[-1] + 1}")
    return ",".join(terms)


def _limit(count: int, most: int) -> None:
    if count > most:
        raise SettingError(f"There are too many seeds or lines: give at most {MAX_SEEDS:,}.")


def _parse(source: str) -> Iterable[int]:
    if all(map(_TERM.fullmatch, terms := _terms(source))):
        return chain.from_iterable(_read_term(term, "Seeds") for term in terms)
    if not os.path.exists(source):  # noqa: PTH110 (Path.exists raises for a very long text)
        raise SettingError(f"Seeds {brief(source)}: give {_FORMS}, or a file that exists.")
    raw = read_limited(source, _MAX_FILE_BYTES, "a file of seeds")
    if raw.startswith(np.lib.format.MAGIC_PREFIX):
        with suppress(ValueError, MemoryError, OverflowError, TokenError):
            array = np.load(io.BytesIO(raw))
            if array.ndim == 1 and array.dtype.kind in "iu":
                return map(int, array)
        raise SettingError(f"{source} is not a 1-D array of integers: save one with numpy.save.")
    text = decode_text(raw, source)
    _limit(text.count("\n"), _MAX_LINES)
    column = _seed_column(text, source)
    cells = column or _plain_list(text)
    _limit(len(cells), _MAX_LINES if column else MAX_SEEDS)
    dotted = [(n, term) for n, term in cells if re.fullmatch(r"[1-9]\d{0,2}\.000", term)]
    if dotted and any(term.isdigit() for _, term in cells):  # Then it is not how all are printed.
        raise SettingError(f"{source}, line {dotted[0][0]}: write {dotted[0][1]} without a point.")
    ranges = [_read_term(term, f"{source}, line {n}") for n, term in cells]
    _limit(sum(each.stop - each.start for each in ranges), _MAX_LINES)
    return dict.fromkeys(chain(*ranges)) if column else chain(*ranges)


def _terms(text: str) -> list[str]:
    """Split a list, which may stand in brackets. ``1,000`` stays whole, so that it is refused."""
    spaced = text.translate(dict.fromkeys(map(ord, f'"{_DELIMITERS}'), " "))
    words = spaced.split(maxsplit=2 * MAX_SEEDS)
    _limit(len(words), 2 * MAX_SEEDS)
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", " ".join(words))
    bracketed = _BRACKETED.fullmatch(text)
    return re.split(r"(?<!:) (?!:|0\d\d\b)", bracketed[1] if bracketed else text)


def _read_term(term: str, where: str) -> range:
    texts = list(filter(None, match.groups())) if (match := _TERM.fullmatch(term)) else []
    numbers = list(map(Decimal, texts))
    if not numbers or any(number != int(number) for number in numbers):
        raise SettingError(
            f"{where}: {brief(term)} is not a seed. Write a whole number or a range such as 0:1000 "
            "on each line, with no thousands separators. In a table, head their column with 'seed'."
        )
    for text, number in zip(texts, numbers, strict=True):
        # 1.2e+15 stands for many whole numbers, and so does any float from 2**53 on.
        if not text.isdigit() and (number >= 2**53 or int(number.as_tuple().exponent) > 0):
            raise SettingError(f'{where}: {brief(text)} may be rounded. Save integers (fmt="%d").')
    first, *ends = map(int, numbers)
    if not (seeds := range(first, ends[0] if ends else first + 1)):
        raise SettingError(f"{where}: the range {term.strip()} is empty. It stops before its end.")
    return seeds


def _plain_list(text: str) -> list[tuple[int, str]]:
    """Return the line number and text of each term."""
    texts = (line.partition("#")[0].strip(f'"{_DELIMITERS}') for line in text.split("\n"))
    lines = [(n, line) for n, line in enumerate(texts, 1) if line and not _COMMENT.match(line)]
    if len(lines) == 1 or (lines and re.fullmatch(r"\w*[\[({][^\]]*", lines[0][1])):
        return [(lines[0][0], term) for term in _terms(" ".join(line for _, line in lines))]
    # With a seed on each line, "1,234" is more likely one number than two.
    return [(number, line.strip("[]")) for number, line in lines]


def _seed_column(text: str, path: str) -> list[tuple[int, str]]:
    """Return the line number and text of each cell under a ``seed`` heading, if there is one."""
    if (heading := next(_headings(text[:_HEADING_WITHIN], path), None)) is None:
        return []
    start, delimiter, names = heading
    index = names.index("seed" if "seed" in names else "seeds")
    rows = {n: row for n, row, is_data in _records(text, delimiter, path) if is_data and n > start}
    labels = {n: next(filter(None, row)) for n, row in rows.items()}
    uses = Counter(labels.values())  # A label that recurs is a name, such as that of an agent.
    for n, row in rows.items():
        if uses[labels[n]] == 1 < len(rows) and _SUMMARY_LABEL.match(labels[n]):
            problem = "looks like a summary of the other rows. Delete it, or give it another label"
        elif len(row) <= index or any(row[len(names) :]):
            problem = "is not a seed under its heading. Give it one cell for each heading"
        else:
            continue
        raise SettingError(f"{path}, line {n}: {brief(delimiter.join(row))} {problem}.")
    return [(n, row[index]) for n, row in rows.items()]


def _headings(text: str, path: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the line number, the delimiter and the names of each row that may head a table."""
    for delimiter in _DELIMITERS if "seed" in text.lower() else "":
        records: list[tuple[int, list[str], bool]] = []
        with suppress(SettingError):  # The text is cut off, and the delimiter may be wrong.
            records.extend(_records(text, delimiter, path))
        for number, row, is_data in records:
            names = [name.lower() for name in row]
            if is_data and delimiter != " " and {"seed", "seeds"} & set(names):
                yield number, delimiter, names
            elif "seed" in names and len(names) > 1:
                # `numpy.savetxt` writes its header as a comment. Prose rarely fits the rows below.
                widths = [len(cells) for n, cells, filled in records if filled and n > number]
                if widths == [len(names)] and not is_data:
                    fix = "Remove its # if it is a heading, or else the whole line"
                    raise SettingError(f"{path}, line {number} may be a heading or not. {fix}.")
                if set(widths[:2]) == {len(names)}:
                    yield number, delimiter, names


def _records(text: str, delimiter: str, path: str) -> Iterator[tuple[int, list[str], bool]]:
    """Yield each row's line number, its cells, and whether it is neither blank nor a comment."""
    lines = enumerate(io.StringIO(text), 1)
    for number, line in lines:
        comment = _COMMENT.match(line)
        # A quoted cell, such as a traceback, takes further lines. A quote in a comment does not.
        source = (
            [line[comment.end() :].replace('"', "")]
            if comment
            else chain([line], (more for _, more in lines))
        )
        try:
            row = next(csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise SettingError(f"{path}, line {number}: {error}. Mend its quotes.") from None
        row = [cell.strip() for cell in row]
        yield number, row, any(row) and not comment
