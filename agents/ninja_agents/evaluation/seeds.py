"""Reading seeds from ranges, lists and files, and writing them back as text."""

from __future__ import annotations

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

from ninja_env import SettingError
from ninja_env.engine import MAX_SEED, brief, whole_number
from ninja_env.files import decode_text, read_limited

MAX_SEEDS = 1_000_000
_MAX_FILE_BYTES = 128 * 2**20
# No leading zeros, so that "1,000" is refused rather than read as 1 and 0.
_NUMBER = r"\s*(0|[1-9][0-9]{0,18})(?:\.0*)?\s*"
_TERM = re.compile(rf"{_NUMBER}(?::{_NUMBER})?")
_FORMS = "a seed such as 7, a range such as 0:1000 (without its end), or a list such as 3,8,20:30"
_HEADINGS = ("seed", "seeds")
_DELIMITERS = ",;\t|"
_RECORD = re.compile(
    rf'^(?:#.*|(?:(?<=[{_DELIMITERS}])"(?:[^"]|"")*+"(?![^{_DELIMITERS}\n])|.)*+)', re.MULTILINE
)
# How Python, NumPy, torch and JSON print a list, and a NumPy integer within one.
_BRACKETED = re.compile(
    r"(?:array\(|tensor\()?[\[({](.*?)[\])}](?:,\s*dtype=[\w.]+)?\)?", re.DOTALL
)
_NUMPY_INTEGER = re.compile(r"np\.u?int\d+\((\d+)\)")
# How spreadsheets and their users label a row that sums up the others.
_SUMMARY_LABEL = re.compile(
    r"(grand |sub ?)?(totals?|totale?|totaal|sum|summe|suma|somme|gesamt|ergebnis|итого|合计|合計"
    r"|count|mean|average|avg|median)\b.*",
    re.IGNORECASE,
)


def checked_seeds(seeds: Iterable[int] | str | os.PathLike[str]) -> tuple[int, ...]:
    """Return the seeds in the order given, and refuse any that is listed twice.

    They can be given as numbers, as text, or as the path of a file.
    """
    if isinstance(seeds, (str, os.PathLike)):
        seeds = _parse(os.fspath(seeds))
    if not isinstance(seeds, Iterable):
        raise SettingError(f"seeds={brief(seeds)}: give several, such as range(1000) or [3, 8].")
    listed = tuple(whole_number("seed", seed, 0, MAX_SEED) for seed in islice(seeds, MAX_SEEDS + 1))
    if not listed:
        raise SettingError("There are no seeds: give at least one.")
    if len(listed) > MAX_SEEDS:
        raise SettingError(f"There are too many seeds: the limit is {MAX_SEEDS:,}.")
    seed, count = Counter(listed).most_common(1)[0]
    if count > 1:
        raise SettingError(
            f"Seed {seed} is listed {count} times, and would count as so many levels: "
            "list each seed once."
        )
    return listed


def format_seeds(seeds: Sequence[int]) -> str:
    """Write seeds as ``--seeds`` takes them, with consecutive ones joined into ranges."""
    terms = []
    for _, numbered in groupby(enumerate(seeds), lambda pair: pair[1] - pair[0]):
        run = [seed for _, seed in numbered]
        terms.append(str(run[0]) if len(run) == 1 else f"{run[0]}:{run[-1] + 1}")
    return ",".join(terms)


def _parse(text: str) -> Iterable[int]:
    terms = _terms(text)
    if terms and all(_TERM.fullmatch(term) for term in terms):
        return chain.from_iterable(_read_term(term, "Seeds") for term in terms)
    if os.path.exists(text):  # noqa: PTH110 (Path.exists raises for a very long text)
        return _read_file(text)
    raise SettingError(f"Seeds {brief(text)}: give {_FORMS}, or the path of a file that exists.")


def _terms(text: str) -> list[str]:
    """Split a list whose seeds are set apart by commas or spaces, and may stand in brackets."""
    text = _NUMPY_INTEGER.sub(r"\1", text.strip())
    if bracketed := _BRACKETED.fullmatch(text):
        text = bracketed[1]
    words = " ".join(text.replace(",", " ").split())
    return words.replace(" :", ":").replace(": ", ":").split()


def _read_term(term: str, where: str) -> range:
    match = _TERM.fullmatch(term)
    if match is None:
        raise SettingError(
            f"{where}: {brief(term)} is not a seed. Write a whole number or a range such as "
            "0:1000, one on each line, with no thousands separators or leading zeros."
        )
    first = int(match[1])
    seeds = range(first, first + 1 if match[2] is None else int(match[2]))
    if not seeds:
        raise SettingError(f"{where}: the range {term.strip()} is empty. It stops before its end.")
    return seeds


def _read_file(path: str) -> Iterable[int]:
    text = decode_text(read_limited(path, _MAX_FILE_BYTES, "a file of seeds"), path)
    lines = {
        number: line
        for number, line in _records(text)
        if line.strip(f' "{_DELIMITERS}') and not line.lstrip().startswith("#")
    }
    try:
        column = _seed_column(lines, path)
    except csv.Error as error:
        raise SettingError(f"{path} is not a readable table ({error}): list seeds.") from None
    seeds = chain.from_iterable(
        _read_term(term, f"{path}, line {number}") for number, term in column or _plain_list(lines)
    )
    # A table such as episodes.csv has a row for each agent on each seed.
    return _distinct(seeds) if column else seeds


def _records(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. A quoted cell, such as a traceback, can span several."""
    number = 1
    for record in _RECORD.findall(text):
        yield number, record
        number += record.count("\n") + 1


def _seed_column(lines: dict[int, str], path: str) -> list[tuple[int, str]]:
    """Return the line number and text of each cell under a ``seed`` heading, if there is one."""
    for heading_number, heading in lines.items():
        if "seed" not in heading.lower():
            continue
        delimiter = max(_DELIMITERS, key=heading.count)
        names = [name.strip().lower() for name in _cells(heading, delimiter)]
        index = next((index for index, name in enumerate(names) if name in _HEADINGS), None)
        if index is None:
            continue
        rows = {n: _cells(line, delimiter) for n, line in lines.items() if n > heading_number}
        _refuse_summary_rows(rows, path)
        return [
            (n, cells[index] if len(cells) > index and not any(cells[len(names) :]) else lines[n])
            for n, cells in rows.items()
        ]
    return []


def _refuse_summary_rows(rows: dict[int, list[str]], path: str) -> None:
    # A label that recurs is a name, such as that of an agent in episodes.csv.
    labels = {n: next(filter(str.strip, cells), "").strip() for n, cells in rows.items()}
    uses = Counter(labels.values())
    for number, label in labels.items():
        if uses[label] == 1 < len(rows) and _SUMMARY_LABEL.fullmatch(label):
            raise SettingError(
                f"{path}, line {number}: {brief(','.join(rows[number]))} looks like a summary of "
                "the other rows, and not a seed. Delete that row, or give it another label."
            )


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _plain_list(lines: dict[int, str]) -> Iterator[tuple[int, str]]:
    texts = {n: line.partition("#")[0].strip(f' "{_DELIMITERS}') for n, line in lines.items()}
    whole = " ".join(line.partition("#")[0] for line in lines.values()).strip(f' "{_DELIMITERS}')
    if len(lines) == 1 or _BRACKETED.fullmatch(whole):
        return ((min(lines), term) for term in _terms(whole.replace('"', "")))
    # In a file with a seed on each line, "1,234" is more likely one number than two.
    return ((number, text.strip("[]")) for number, text in texts.items() if text.strip("[]"))


def _distinct(seeds: Iterable[int]) -> Iterator[int]:
    seen = set()
    for seed in seeds:
        if seed not in seen:
            seen.add(seed)
            yield seed
