"""Which part of a map is shown, and how large."""

from __future__ import annotations

from dataclasses import dataclass

import pygame

from ninja_env.engine import Dungeon, Point
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.screen_layout import ScreenLayout


@dataclass(frozen=True)
class Camera:
    """Turns cells into pixels of the picture.

    Attributes:
        zoom: How much sprites are enlarged. It is a whole number, so they stay crisp.
        map: Where the whole map would lie in the picture.
    """

    stage: pygame.Rect
    zoom: int
    map: pygame.Rect

    @property
    def cell(self) -> int:
        return TILE * self.zoom

    @property
    def region(self) -> pygame.Rect:
        """The cells that are wholly or partly in view."""
        shown = self.map.clip(self.stage).move(-self.map.left, -self.map.top)
        left, top = shown.left // self.cell, shown.top // self.cell
        right, bottom = -(-shown.right // self.cell), -(-shown.bottom // self.cell)
        return pygame.Rect(left, top, right - left, bottom - top)

    def square(self, x: float, y: float) -> pygame.Rect:
        """Return the pixel rectangle of a cell. The position may be fractional."""
        left, top = self.map.left + round(x * self.cell), self.map.top + round(y * self.cell)
        return pygame.Rect(left, top, self.cell, self.cell)

    def point_at(self, pixel: tuple[int, int]) -> Point | None:
        """The cell that shows at a pixel, if any."""
        if not self.map.clip(self.stage).collidepoint(pixel):
            return None
        return Point(
            (pixel[0] - self.map.left) // self.cell, (pixel[1] - self.map.top) // self.cell
        )


def aim(
    layout: ScreenLayout,
    stage: pygame.Rect,
    dungeon: Dungeon,
    focus: tuple[float, float],
    nearer: int,
) -> Camera:
    """Return a camera that shows the whole map if it fits well, or else follows ``focus``."""
    fit = min(stage.width // dungeon.width, stage.height // dungeon.height) // TILE
    zoom = max(1, min(max(fit, layout.least_zoom), layout.scale + 1) + nearer)
    cell = TILE * zoom
    width, height = cell * dungeon.width, cell * dungeon.height
    # In fog, stopping the camera at the map's edge would reveal where the edge is.
    bounded = dungeon.fog is None
    left = stage.left + _offset(stage.width, width, (focus[0] + 0.5) * cell, bounded)
    top = stage.top + _offset(stage.height, height, (focus[1] + 0.5) * cell, bounded)
    return Camera(stage, zoom, pygame.Rect(left, top, width, height))


def _offset(room: int, length: int, focus: float, bounded: bool) -> int:
    if length <= room:
        return (room - length) // 2
    centred = room // 2 - round(focus)
    return min(0, max(room - length, centred)) if bounded else centred
