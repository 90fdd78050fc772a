"""What the window passes on from its user."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class KeyPressed:
    """A key went down. ``key`` is pygame's name for it, such as ``"up"`` or ``"p"``."""

    key: str


@dataclass(frozen=True)
class KeyReleased:
    """A key came up."""

    key: str


@dataclass(frozen=True)
class FocusChanged:
    """The window gained or lost the keyboard."""

    focused: bool


Input: TypeAlias = KeyPressed | KeyReleased | FocusChanged
