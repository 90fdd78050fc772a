"""Printing a summary."""

from __future__ import annotations

from itertools import pairwise

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ninja_agents.evaluation.summary import Comparison, Summary
from ninja_agents.evaluation.tables import TextTable, agents_table, comparisons_table, methods_table

_MOST_PAIRS = 10
_PIPED_WIDTH = 1000


def print_summary(summary: Summary) -> None:
    """Print the agents, their differences and their methods."""
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH  # so that a file or a pipe gets each row on one line
    tables = (agents_table(summary), comparisons_table(_pairs(summary)), methods_table(summary))
    for index, table in enumerate(table for table in tables if table.rows):
        if index:
            console.print()
        console.print(Text(table.title, "bold"))
        console.print(_drawn(table))
        if table.note:
            console.print(Text(table.note, "dim"))


def _pairs(summary: Summary) -> list[Comparison]:
    """Every pair, or if that is too many, each agent and the next best."""
    if len(summary.comparisons) <= _MOST_PAIRS:
        return summary.comparisons
    ranking = sorted(summary.agents, key=lambda agent: agent.win_rate, reverse=True)
    neighbours = set(pairwise(agent.name for agent in ranking))
    return [pair for pair in summary.comparisons if (pair.first, pair.second) in neighbours]


def _drawn(table: TextTable) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(table.headings):
        if index < table.name_columns:
            drawn.add_column(heading, overflow="fold")
        else:
            drawn.add_column(heading, justify="right", no_wrap=True)
    for row in table.rows:
        drawn.add_row(*map(Text, row))  # as Text, brackets in a name are not markup
    return drawn
