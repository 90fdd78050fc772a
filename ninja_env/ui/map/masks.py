"""The map as the player knows it, as an array. Drawing from it cannot reveal unseen tiles."""

from __future__ import annotations

from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import Dungeon


def known_masks(dungeon: Dungeon, region: pygame.Rect) -> NDArray[np.int64]:
    """Return the bit masks of a rectangle of cells. Off the map, they are unknown in fog, or 0."""
    grid = dungeon.known
    column: Any = grid.masks
    rows = np.frombuffer(column, np.int64)[grid.cell(0, 0) :].reshape(-1, grid.stride)
    masks = np.full((region.height, region.width), dungeon.kinds.unknown, np.int64)
    inside = region.clip((0, 0, dungeon.width, dungeon.height))
    part = inside.move(-region.left, -region.top)
    masks[part.top : part.bottom, part.left : part.right] = rows[
        inside.top : inside.bottom, inside.left : inside.right
    ]
    return masks
