"""Tables for the terminal, as Markdown and as LaTeX. Whatever an agent is called, it stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_PIPED_WIDTH = 1000
_NARROWEST_NAME = 8
_GAP = 3
_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX_SIGNS = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "{}$&#%_"},
        # At the start of a row, these would be read as an argument of the line break before it.
        **{sign: f"{{{sign}}}" for sign in "[*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_LIGATURE = re.compile(r"([-'])(?=\1)")


@dataclass(frozen=True)
class TextTable:
    """A table whose first ``name_columns`` columns hold names. The other columns hold figures.

    Attributes:
        name: That of its files.
    """

    name: str
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    name_columns: int = 1
    note: str = ""


def print_tables(tables: Sequence[TextTable], warnings: Sequence[str] = ()) -> None:
    """Print some tables, and some warnings below them."""
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH  # A file or a pipe gets each row on one line.
    for index, table in enumerate(tables):
        if index:
            console.print()
        console.print(Text(table.title, "bold"))
        for columns in _fitting_columns(table, console.width):
            console.print(_drawn(table, columns))
        if table.note:
            console.print(Text(table.note, "dim"))
    for warning in warnings:
        console.print()
        console.print(Text(warning, "yellow"))


def _fitting_columns(table: TextTable, width: int) -> Iterator[list[int]]:
    """Split a table that is too wide, which would cut its figures. Each part has the names."""
    widths = [max(map(len, cells)) for cells in zip(table.headings, *table.rows, strict=True)]
    names = list(range(table.name_columns))
    room = width + _GAP - sum(min(widths[index], _NARROWEST_NAME) + _GAP for index in names)
    figures: list[int] = []
    for index in range(table.name_columns, len(widths)):
        if figures and sum(widths[each] + _GAP for each in (*figures, index)) > room:
            yield names + figures
            figures = []
        figures.append(index)
    yield names + figures


def _drawn(table: TextTable, columns: Sequence[int]) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index in columns:
        if index < table.name_columns:
            drawn.add_column(Text(table.headings[index]), overflow="fold")
        else:
            drawn.add_column(Text(table.headings[index]), justify="right", no_wrap=True)
    for row in table.rows:
        # Text keeps brackets in a name from being markup.
        drawn.add_row(*(Text(row[index]) for index in columns))
    return drawn


def markdown_of(table: TextTable) -> str:
    """Return a table in GitHub's Markdown, between its title and its note."""

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    figures = len(table.headings) - table.name_columns
    headings, *rows = ([*map(_markdown_text, row)] for row in (table.headings, *table.rows))
    rule = [":--"] * table.name_columns + ["--:"] * figures
    body = "\n".join(map(line, (headings, rule, *rows)))
    parts = (f"### {_markdown_text(table.title)}", body, _markdown_text(table.note))
    return "\n\n".join(filter(None, parts)) + "\n"


def latex_of(table: TextTable) -> str:
    """Return a ``tabular`` for ``\\input``. The title and the note are comments above it."""

    def line(cells: Sequence[str], names: int) -> str:
        texts = [_latex_text(cell) for cell in cells]
        texts[names:] = [text.replace("-", "$-$") for text in texts[names:]]
        return " & ".join(texts) + r" \\"

    columns = ("l" * table.name_columns).ljust(len(table.headings), "r")
    comments = (table.title, table.note, r"This needs \usepackage{booktabs}.")
    lines = (
        # TeX reads ^^M as the end of a line, even in a comment.
        *(f"% {_one_line(text).replace('^^', '^ ^')}" for text in comments if text),
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(table.headings, len(columns)),
        r"\midrule",
        *(line(row, table.name_columns) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    )
    return "\n".join(lines) + "\n"


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", _one_line(text).translate(_LATEX_SIGNS))


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
