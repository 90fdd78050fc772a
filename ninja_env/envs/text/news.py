"""What has just happened, as far as it happened in the agent's view."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ninja_env.engine import Area, Creature, Dungeon, DungeonElement
from ninja_env.engine.events import Event

# Compiled events have no ``__dict__``.
_ROLES = ("source", "target", "creature", "killer", "item", "who")


def news_of(dungeon: Dungeon, view: Area) -> str:
    """The last step's events that involve nothing out of sight."""
    counts = Counter(_sentences(dungeon, view)).items()
    return " ".join(each if count == 1 else f"{each} ({count} times)" for each, count in counts)


def _sentences(dungeon: Dungeon, view: Area) -> Iterator[str]:
    for event in dungeon.witnessed():
        pieces = _pieces_of(event)
        if not all(_is_seen(piece, dungeon, view) for piece in pieces):
            continue
        sentence = " ".join(event.describe().split())
        if pieces or not _names_the_unseen(sentence, dungeon, view):
            yield sentence


def _pieces_of(event: Event) -> list[DungeonElement]:
    roles: list[Any] = [event.subject(), *(getattr(event, role, None) for role in _ROLES)]
    roles += getattr(event, "__dict__", {}).values()
    return [piece for piece in roles if isinstance(piece, DungeonElement)]


def _is_seen(piece: DungeonElement, dungeon: Dungeon, view: Area) -> bool:
    if piece is dungeon.player or not (piece.in_play or isinstance(piece, Creature)):
        return True  # What is off the map, such as a wand in the bag, has no place to give away.
    return (
        getattr(piece, "dungeon", None) is dungeon
        and view.left <= piece.x <= view.right
        and view.top <= piece.y <= view.bottom
        and dungeon.is_visible(piece.cell)
    )


def _names_the_unseen(sentence: str, dungeon: Dungeon, view: Area) -> bool:
    """Whether an event that does not say whom it is about names a creature that is out of sight."""
    seen = {each.name for each in dungeon.creatures if _is_seen(each, dungeon, view)}
    unseen = {each.name for each in dungeon.creatures} - seen
    return any(re.search(rf"\b{re.escape(name)}\b", sentence, re.IGNORECASE) for name in unseen)
