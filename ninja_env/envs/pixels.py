"""Paints pixel observations, without pygame."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import FloorTile, Kinds, paint_cells
from ninja_env.envs.icons import ICON_SIDE, icon_of, mark_icon, own_mark_icon

CELL_PIXELS = ICON_SIDE
_GAUGE_ROWS = 2


class PixelPainter:
    """Turns masks into pictures, drawing each distinct mask once."""

    def __init__(self, kinds: Kinds, height: int, width: int, stat_count: int) -> None:
        self._kinds = kinds
        for kind in kinds.classes:
            icon_of(kind)  # A bad drawing is refused now, and not when its piece first shows.
        self._height = height
        self._width = width
        self._masks = np.empty(0, np.int64)  # sorted, each with its icon
        self._icons = np.empty((0, CELL_PIXELS, CELL_PIXELS, 3), np.uint8)
        self._gauge_lines = -(-stat_count // (width * CELL_PIXELS))
        gauge = max(1, width * CELL_PIXELS // stat_count)
        self._gauge_steps = np.arange(gauge, dtype=np.float64)

    def paint(
        self,
        masks: NDArray[np.int64],
        stats: NDArray[np.float64],
        out: NDArray[np.uint8] | None = None,
    ) -> NDArray[np.uint8]:
        """One picture for each window of masks and row of stats. They may be in ``out``, or new."""
        count, height, width = len(masks), self._height, self._width
        shape = (count, height * CELL_PIXELS, width * CELL_PIXELS, 3)
        pictures = np.empty(shape, np.uint8) if out is None else out
        if not paint_cells(masks, self._masks, self._icons, pictures, width):
            self._learn(masks)
            # A table of pixel rows, so that one gather writes the pictures in their final order.
            first_strip = self._masks.searchsorted(masks).reshape(count, height, 1, width)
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
        own = [own_mark_icon(name) for name in marks if name in kinds.own_marks]
        ours = [mark_icon(name) for name in marks if name not in kinds.own_marks]
        for icon in (icon_of(FloorTile), *stack[:1], *own, *stack[1:], *ours):
            np.copyto(canvas, icon[..., :3], where=icon[..., 3:] > 0)
        return canvas

    def _draw_gauges(self, pictures: NDArray[np.uint8], stats: NDArray[np.float64]) -> None:
        """A bar for each stat, green if positive and red if negative. Its tip is shaded.

        Stats that do not fit side by side get a pixel each, in as many rows as they need.
        """
        steps = self._gauge_steps
        length = stats[:, :, None] * len(steps)
        gauges = pictures[:, -max(_GAUGE_ROWS, self._gauge_lines) :]
        gauges[:] = 0
        for channel, signed in enumerate((-length, length)):
            bars = (np.clip(signed - steps, 0.0, 1.0) * 255).reshape(len(stats), 1, -1)
            if self._gauge_lines > 1:
                spare = gauges.shape[1] * gauges.shape[2] - bars.shape[2]
                bars = np.pad(bars, ((0, 0), (0, 0), (0, spare))).reshape(gauges.shape[:3])
            gauges[:, :, : bars.shape[2], channel] = bars
