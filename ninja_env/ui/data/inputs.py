"""The user's inputs, as the window reports them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from ninja_env.engine import Point


@dataclass(frozen=True)
class KeyPressed:
    """A key went down.

    Attributes:
        key: pygame's name for it, such as ``"up"`` or ``"p"``, which follows the keyboard's layout.
        place: For a character's key, the character that a US keyboard has in the same place.
    """

    key: str
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class KeyReleased:
    """A key came up."""

    key: str
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class FocusChanged:
    """The window gained or lost the keyboard focus."""

    focused: bool


@dataclass(frozen=True)
class Row:
    """An item of the menu that is shown."""

    index: int


@dataclass(frozen=True)
class Pocket:
    """A slot of the inventory pane."""

    index: int


Target: TypeAlias = Row | Pocket | Point
"""What the mouse can be over: an item of a menu, a slot, or a cell of the map."""


@dataclass(frozen=True)
class Pointed:
    """The mouse moved over an item of a menu."""

    row: Row


@dataclass(frozen=True)
class Clicked:
    """The left mouse button went down."""

    target: Target


@dataclass(frozen=True)
class Scrolled:
    """The mouse wheel turned; upward is positive."""

    notches: int


Input: TypeAlias = KeyPressed | KeyReleased | FocusChanged | Pointed | Clicked | Scrolled
