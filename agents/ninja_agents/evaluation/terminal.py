"""Printing a summary."""

from __future__ import annotations

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ninja_agents.evaluation.summary import Summary
from ninja_agents.evaluation.tables import TextTable, summary_tables, warnings_of

_PIPED_WIDTH = 1000


def print_summary(summary: Summary) -> None:
    """Print the tables of a summary, and its warnings."""
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH  # A file or a pipe gets each row on one line.
    for index, table in enumerate(summary_tables(summary)):
        if index:
            console.print()
        console.print(Text(table.title, "bold"))
        console.print(_drawn(table))
        if table.note:
            console.print(Text(table.note, "dim"))
    for warning in warnings_of(summary):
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
