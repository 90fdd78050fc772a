"""Printing a summary."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ninja_agents.evaluation.summary import ErrorSummary, Summary
from ninja_agents.evaluation.tables import TextTable, describe_error, summary_tables, warnings_of

_PIPED_WIDTH = 1000
_NARROWEST_NAME = 8
_GAP = 3


def print_summary(summary: Summary) -> None:
    """Print the tables of a summary, its warnings, and each agent's first error."""
    print_tables(summary_tables(summary), warnings_of(summary))
    print_errors({agent.name: agent.errors for agent in summary.agents if agent.errors})


def print_errors(errors: Mapping[str, Sequence[ErrorSummary]]) -> None:
    """Print the first error under each name."""
    for name, (error, *_) in errors.items():
        print(f"\n{name}: {describe_error(error)}\n{error.error}", file=sys.stderr)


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
