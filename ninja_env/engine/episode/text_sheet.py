"""A game's stats in words, such as ``health 14/18`` for 0.78."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import final


@final
class TextSheet:
    """Where `Game.report_text` puts its words. A stat that gets none is listed with its value.

    Attributes:
        stats: The observation's stats, without those that are hidden.
        lists_zeros: Whether a stat that gets no words is listed even while it is 0.
    """

    def __init__(self, stats: Mapping[str, float]) -> None:
        self.stats = stats
        self.lists_zeros = True
        self.facts: list[tuple[str, str, set[str], set[str]]] = []

    def put(self, text: str, *stats: str, line: str = "Stats", implied: Iterable[str] = ()) -> None:
        """Add words that stand for some stats, and so are left out if any of those is hidden.

        Args:
            stats: If there are none, the words might give away any stat that no other words do.
            line: The heading of the line that they go on.
            implied: Further stats that follow from the words, and need not be listed.
        """
        self.facts.append((line, text, {*stats}, {*stats, *implied}))

    @staticmethod
    def bearing(east: int, south: int) -> str:
        """An offset in words: ``2 east and 1 north``, or ``here``."""
        ways = [(east, "east" if east > 0 else "west"), (south, "south" if south > 0 else "north")]
        return " and ".join([f"{abs(cells)} {way}" for cells, way in ways if cells]) or "here"
