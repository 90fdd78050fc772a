"""Small pieces of English."""

from __future__ import annotations

from collections.abc import Iterable

SEPARATOR = "; "
"""Between the entries of a list. A comma would not do, since names of actions have commas."""

_UNCOUNTED = ("s", "armor", "armour", "bamboo", "gold", "water")


def listed(heading: str, entries: Iterable[str]) -> str:
    """One line with a heading, or nothing if there are no entries."""
    joined = SEPARATOR.join(filter(None, entries))
    return f"{heading}: {joined}" if joined else ""


def with_article(name: str) -> str:
    """``a hound``, ``an exit`` or ``embers``."""
    if name.endswith(_UNCOUNTED):
        return name
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


def bearing(east: int, south: int) -> str:
    """``2 east and 1 north``, or ``here``."""
    parts = [(east, "east" if east > 0 else "west"), (south, "south" if south > 0 else "north")]
    return " and ".join(f"{abs(cells)} {way}" for cells, way in parts if cells) or "here"
