"""The picture of one tile: walls with a top and a face, and the shadows that they cast."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import DungeonElement, FloorTile, WallTile
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art.sprites import TILE

VARIANTS = 16
NEIGHBOURS = 9

_FACE_ROW = 8
_LIT_RIM = (128, 140, 178)
_SHADED_RIM = (92, 102, 140)
_SHADE = (0.72, 0.70, 0.80)
_SHADOW_REACH = (3, 2)
# Each level uses the next tint, so that it looks different from the last.
_TINTS = ((1, 1, 1), (0.86, 1, 0.94), (1.16, 0.98, 0.8), (0.84, 0.98, 1.18), (0.98, 0.88, 1.1))


def draw_tile(kind: type[DungeonElement], depth: int, variant: int, around: int) -> pygame.Surface:
    """Draw a tile. ``around`` has a bit for each solid cell of its 3x3 block, row by row."""
    ground = _draw_ground(variant, around) * np.array(_TINTS[depth % len(_TINTS)])
    picture = pygame.surfarray.make_surface(ground.clip(0, 255).astype(np.uint8).swapaxes(0, 1))
    if kind.sprite not in (WallTile.sprite, FloorTile.sprite) or not art.has_sprite(kind):
        picture.blit(art.portrait(kind))
    return picture


@lru_cache(maxsize=4096)
def _draw_ground(variant: int, around: int) -> NDArray[np.uint8]:
    solid = (around >> np.arange(NEIGHBOURS) & 1).astype(bool).reshape(3, 3)
    return _draw_wall(variant, solid) if solid[1, 1] else _draw_floor(variant, solid)


def _draw_wall(variant: int, solid: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Draw a wall with a rim round its top, and a front face if the cell below is open."""
    pixels = _variant("wall_top" if solid[2, 1] else "wall", variant)
    top = _enlarged(solid)
    for row in (0, 1):
        top[row * TILE + _FACE_ROW : (row + 1) * TILE] &= solid[row + 1].repeat(TILE)
    own = _shifted(top, 0, 0)
    for down, right in ((-1, -1), (-1, 1), (1, -1), (1, 1), (0, 1), (0, -1), (-1, 0)):
        pixels[own & ~_shifted(top, down, right)] = _SHADED_RIM
    pixels[own & ~_shifted(top, 1, 0)] = _LIT_RIM
    return pixels


def _draw_floor(variant: int, solid: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Draw a floor with the shadows of nearby walls, lit from the upper left."""
    pixels = _variant("floor", variant)
    walls = _enlarged(solid)
    down, right = _SHADOW_REACH
    shaded = _shifted(walls, -down, 0) | _shifted(walls, 0, -right) | _shifted(walls, -down, -right)
    pixels[shaded] = pixels[shaded] * _SHADE
    return pixels


def _variant(name: str, variant: int) -> NDArray[np.uint8]:
    # Earlier variants come up more often, so cracks and moss stay rare.
    names = art.variants(name)
    picture = art.sprite(names[variant**2 * len(names) // VARIANTS**2])
    return np.array(pygame.surfarray.array3d(picture).swapaxes(0, 1), np.uint8)


def _enlarged(block: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return block.repeat(TILE, axis=0).repeat(TILE, axis=1)


def _shifted(block: NDArray[np.bool_], down: int, right: int) -> NDArray[np.bool_]:
    """Return the middle cell of a 3x3 block, shifted by this many pixels."""
    return block[TILE + down : 2 * TILE + down, TILE + right : 2 * TILE + right]
