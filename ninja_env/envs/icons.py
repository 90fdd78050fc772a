"""The 8x8 icons of pixel observations.

A piece draws its icon apart from its sprite because the icon is part of an id: trained weights
depend on every pixel, so it never changes. Creatures leave their last row clear, so that an item's
shows under them.
"""

from __future__ import annotations

import functools
import hashlib

import numpy as np
from numpy.typing import NDArray

from ninja_env.built_in import BUILT_IN_PIECES
from ninja_env.engine import DungeonElement, SettingError, brief

Icon = NDArray[np.uint8]
"""8x8 pixels of red, green, blue and opacity."""

ICON_SIDE = 8
_OPAQUE = 255
_CLEAR = "."
_PALETTE = {
    "k": (10, 10, 16),
    "f": (36, 36, 48),
    "w": (132, 136, 152),
    "m": (96, 100, 116),
    "s": (224, 228, 236),
    "b": (56, 96, 232),
    "c": (64, 216, 224),
    "g": (64, 216, 88),
    "y": (248, 216, 64),
    "o": (240, 140, 40),
    "r": (232, 48, 48),
    "p": (176, 80, 224),
    "t": (240, 192, 152),
    "1": (24, 64, 56),
    "2": (24, 112, 88),
    "3": (40, 176, 128),
}

# Marks keep to the edge columns, which creatures and items leave clear, in colours that no tile has
# there.
_MARKS = {
    "wounded": "o....... o....... o....... o....... ........ ........ ........ ........",
    "resting": ".......s .......s .......s .......s ........ ........ ........ ........",
    "asleep": ".......p .......p .......p .......p ........ ........ ........ ........",
    "visited": "........ ........ ........ ........ 1......1 1......1 1......1 1......1",
    "visited_last_16": "........ ........ ........ ........ 2......2 2......2 2......2 2......2",
    "visited_last_2": "........ ........ ........ ........ 3......3 3......3 3......3 3......3",
    "visited_twice": "........ ........ ........ ........ ........ ........ p......p p......p",
    "unknown": "kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk",
    "remembered": "k......k ........ k......k ........ ........ ........ ........ ........",
}
_FRAME = "xxxxxxxx x......x x......x x......x x......x x......x x......x xxxxxxxx"
_COLOUR_LETTERS = {
    **{name: name[0] for name in ("red", "blue", "green", "yellow", "purple", "cyan", "orange")},
    "white": "s",
}


def icon_of(kind: type[DungeonElement]) -> Icon:
    """A piece's own icon, or else that of the built-in piece of its name, or else a pattern."""
    for each in (kind, BUILT_IN_PIECES.get(kind.name, kind)):
        owner = next(base for base in each.__mro__ if "pixel_icon" in vars(base))
        # An icon is not passed on to a subclass of another name, which has another plane.
        if each.pixel_icon and getattr(owner, "name", kind.name) == kind.name:
            return _drawn_icon(each.pixel_icon, f"{each.__name__}.pixel_icon")
    return pattern_icon(kind.name)


def mark_icon(name: str) -> Icon:
    """The icon of one of the engine's marks."""
    return _drawn_icon(_MARKS[name], name)


def own_mark_icon(name: str) -> Icon:
    """The icon of a game's own mark: a frame if it is named after a colour, or else a pattern."""
    if name not in _COLOUR_LETTERS:
        return pattern_icon(name)
    return _drawn_icon(_FRAME.replace("x", _COLOUR_LETTERS[name]), name)


def pattern_icon(name: str) -> Icon:
    """A symmetric pattern in a colour, both of which the name picks."""
    digest = np.frombuffer(hashlib.sha256(name.encode()).digest(), np.uint8)
    half = digest[:18].reshape(6, 3) >= 96
    icon = np.zeros((ICON_SIDE, ICON_SIDE, 4), np.uint8)
    icon[1:7, 1:7][np.hstack([half, half[:, ::-1]])] = (*(digest[-3:] // 2 + 128), _OPAQUE)
    return icon


@functools.cache
def _drawn_icon(drawing: str, owner: str) -> Icon:
    rows, letters = drawing.split(), _CLEAR + "".join(_PALETTE)
    if [len(row) for row in rows] != [ICON_SIDE] * ICON_SIDE or "".join(rows).strip(letters):
        raise SettingError(
            f"{owner}={brief(drawing)}: draw {ICON_SIDE} rows of {ICON_SIDE} of these letters, "
            f"with spaces between the rows: {letters}"
        )
    colours = {letter: (*colour, _OPAQUE) for letter, colour in _PALETTE.items()}
    return np.array([[colours.get(letter, (0,) * 4) for letter in row] for row in rows], np.uint8)
