"""Paints pixel observations from 8x8 icons, without pygame.

A piece draws its icon apart from its sprite because the icon is part of an id: trained weights
depend on every pixel, so it never changes. Creatures leave their last row clear, so that an item's
shows under them.
"""

from __future__ import annotations

import functools
import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_env.built_in import BUILT_IN_PIECES
from ninja_env.engine import DungeonElement, FloorTile, Kinds, SettingError, brief, paint_cells

Icon = NDArray[np.uint8]
"""8x8 pixels of red, green, blue and opacity."""

CELL_PIXELS = 8
_GAUGE_ROWS = 2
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


class PixelPainter:
    """Turns masks into pictures, drawing each distinct mask once."""

    def __init__(self, kinds: Kinds, height: int, width: int, stat_count: int) -> None:
        self._kinds = kinds
        for kind in kinds.classes:
            icon_of(kind)  # A bad drawing is refused now, and not when its piece first shows.
        self.shape = (height * CELL_PIXELS, width * CELL_PIXELS, 3)
        self._masks = np.empty(0, np.int64)  # sorted, each with its icon
        self._icons = np.empty((0, CELL_PIXELS, CELL_PIXELS, 3), np.uint8)
        # Stats that do not fit side by side get a pixel each, in as many rows as they need.
        across = width * CELL_PIXELS
        self._gauge_length = length = max(1, across // stat_count)
        pixels = np.arange(-(-stat_count // across) * across).reshape(-1, across)
        # For each pixel of the gauges, its stat and how far along that one's bar it lies
        self._gauge_stats = np.minimum(pixels // length, stat_count - 1)
        self._gauge_steps = np.where(pixels < length * stat_count, pixels % length, np.inf)

    def paint(
        self, masks: NDArray[np.int64], stats: NDArray[np.float64], out: Any = None
    ) -> NDArray[np.uint8]:
        """A picture for each window of masks and row of stats. They may be in ``out``, or new."""
        pictures = np.empty(stats.shape[:-1] + self.shape, np.uint8) if out is None else out
        if not paint_cells(masks, self._masks, self._icons, pictures, masks.shape[-1]):
            self._learn(masks)
            # A table of pixel rows, so that one gather writes the pictures in their final order.
            first_strip = self._masks.searchsorted(masks)[..., None, :]
            rows = first_strip * CELL_PIXELS + np.arange(CELL_PIXELS)[:, None]
            strips = self._icons.reshape(-1, CELL_PIXELS, 3)
            pictures = strips.take(rows, axis=0).reshape(pictures.shape)
        self._draw_gauges(pictures, stats)
        return pictures

    def _learn(self, masks: NDArray[np.int64]) -> None:
        """Add an icon for each mask that is new."""
        new = np.setdiff1d(masks, self._masks)
        if len(new):
            places = self._masks.searchsorted(new)
            icons = [self._cell(mask) for mask in new.tolist()]
            self._masks = np.insert(self._masks, places, new)
            self._icons = np.insert(self._icons, places, icons, axis=0)

    def _cell(self, mask: int) -> NDArray[np.uint8]:
        kinds = self._kinds
        canvas = np.zeros((CELL_PIXELS, CELL_PIXELS, 3), np.uint8)
        stack = [icon_of(kind) for kind in kinds.stack(mask)]
        marks = [name for name in kinds.marks if mask & kinds.mark(name)]
        # A game's own marks are as large as a piece, so they go just above the tile.
        own = [_own_mark_icon(name) for name in marks if name in kinds.own_marks]
        ours = [_drawn_icon(_MARKS[name], name) for name in marks if name not in kinds.own_marks]
        for icon in (icon_of(FloorTile), *stack[:1], *own, *stack[1:], *ours):
            np.copyto(canvas, icon[..., :3], where=icon[..., 3:] > 0)
        return canvas

    def _draw_gauges(self, pictures: NDArray[np.uint8], stats: NDArray[np.float64]) -> None:
        """A bar for each stat, green if positive and red if negative. Its tip is shaded."""
        lengths = (stats * self._gauge_length).take(self._gauge_stats, -1)
        shades = np.minimum(np.maximum(abs(lengths) - self._gauge_steps, 0.0), 1.0) * 255.0
        gauges = pictures[..., -max(_GAUGE_ROWS, len(self._gauge_steps)) :, :, :]
        gauges[:] = 0
        gauges[..., 0] = red = shades * (lengths < 0.0)
        gauges[..., 1] = shades - red


def icon_of(kind: type[DungeonElement]) -> Icon:
    """A piece's own icon, or else that of the built-in piece of its name, or else a pattern."""
    for each in (kind, BUILT_IN_PIECES.get(kind.name, kind)):
        owner = next(base for base in each.__mro__ if "pixel_icon" in vars(base))
        # An icon is not passed on to a subclass of another name, which has another plane.
        if each.pixel_icon and getattr(owner, "name", kind.name) == kind.name:
            return _drawn_icon(each.pixel_icon, f"{each.__name__}.pixel_icon")
    return _pattern_icon(kind.name)


def _own_mark_icon(name: str) -> Icon:
    """The icon of a game's own mark: a frame if it is named after a colour, or else a pattern."""
    if name not in _COLOUR_LETTERS:
        return _pattern_icon(name)
    return _drawn_icon(_FRAME.replace("x", _COLOUR_LETTERS[name]), name)


def _pattern_icon(name: str) -> Icon:
    """A symmetric pattern in a colour, both of which the name picks."""
    digest = np.frombuffer(hashlib.sha256(name.encode()).digest(), np.uint8)
    half = digest[:18].reshape(6, 3) >= 96
    icon = np.zeros((CELL_PIXELS, CELL_PIXELS, 4), np.uint8)
    icon[1:7, 1:7][np.hstack([half, half[:, ::-1]])] = (*(digest[-3:] // 2 + 128), _OPAQUE)
    return icon


@functools.cache
def _drawn_icon(drawing: str, owner: str) -> Icon:
    rows, letters = drawing.split(), _CLEAR + "".join(_PALETTE)
    if [len(row) for row in rows] != [CELL_PIXELS] * CELL_PIXELS or "".join(rows).strip(letters):
        raise SettingError(
            f"{owner}={brief(drawing)}: draw {CELL_PIXELS} rows of {CELL_PIXELS} of these letters, "
            f"with spaces between the rows: {letters}"
        )
    colours = {letter: (*colour, _OPAQUE) for letter, colour in _PALETTE.items()}
    return np.array([[colours.get(letter, (0,) * 4) for letter in row] for row in rows], np.uint8)
