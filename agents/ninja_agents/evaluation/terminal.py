"""Printing a summary."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ninja_agents.evaluation.summary import Summary
from ninja_agents.evaluation.tables import TextTable, describe_error, summary_tables, warnings_of

_PIPED_WIDTH = 1000


def print_summary(summary: Summary) -> None:
    """Print the tables of a summary, its warnings, and each agent's first error."""
    print_tables(summary_tables(summary), warnings_of(summary))
    for agent in summary.agents:
        for error in agent.errors[:1]:
            print(f"\n{agent.name}: {describe_error(error)}\n{error.error}", file=sys.stderr)


def print_tables(tables: Sequence[TextTable], warnings: Sequence[str] = ()) -> None:
    """Print some tables, and some warnings below them."""
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH  # A file or a pipe gets each row on one line.
    for index, table in enumerate(tables):
        if index:
            console.print()
        console.print(Text(table.title, "bold"))
        console.print(_drawn(table))
        if table.note:
            console.print(Text(table.note, "dim"))
    for warning in warnings:
        console.print()
        console.print(Text(warning, "yellow"))


def _drawn(table: TextTable) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(table.headings):
        if index < table.name_columns:
            drawn.add_column(Text(heading), overflow="fold")
        else:
            drawn.add_column(Text(heading), justify="right", no_wrap=True)
    for row in table.rows:
        drawn.add_row(*map(Text, row))  # Text keeps brackets in a name from being markup.
    return drawn
