"""The picture of a dungeon's tiles: walls with a top and a face, and the shadows they cast."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import Dungeon, FloorTile, Tile, WallTile
from ninja_env.ui import art
from ninja_env.ui.art import TILE

SMALLEST_DRAWN_CELL = 7
"""Below this many pixels a cell is one flat colour."""

_FACE_ROW = 8
_LIT_RIM = (128, 140, 178)
_SHADED_RIM = (92, 102, 140)
_SHADE = (0.72, 0.70, 0.80)
_SHADOW_REACH = (3, 2)
_VARIANTS = 16
_NEIGHBOURS = 9


class Terrain:
    """Draws the tiles, and keeps the picture until they or the cell size change."""

    def __init__(self) -> None:
        self._picture = pygame.Surface((0, 0))
        self._shown: object = None

    def picture(self, dungeon: Dungeon, cell: int) -> pygame.Surface:
        """All the tiles, at ``cell`` pixels each."""
        tiles = _tile_bits(dungeon)
        wanted = (dungeon.kinds.classes, cell, tiles.shape, tiles.tobytes())
        if wanted != self._shown:
            self._picture = _compose(dungeon, tiles, cell)
            self._shown = wanted
        return self._picture


def _tile_bits(dungeon: Dungeon) -> NDArray[np.int64]:
    grid = dungeon.grid
    first = grid.cell(0, 0)
    masks = np.asarray(grid.masks, dtype=np.int64)[first : first + grid.stride * grid.height]
    return masks.reshape(grid.height, grid.stride)[:, : grid.width] & dungeon.kinds.tiles


def _compose(dungeon: Dungeon, tiles: NDArray[np.int64], cell: int) -> pygame.Surface:
    """Draw each distinct look once, and let NumPy lay them out: a map can have 512x512 cells."""
    kinds = dungeon.kinds
    rows, columns = tiles.shape
    bits = np.frexp(tiles)[1].astype(np.int64) - 1
    looks = bits * _VARIANTS << _NEIGHBOURS
    if cell >= SMALLEST_DRAWN_CELL:
        looks |= _scatter(rows, columns) << _NEIGHBOURS | _solid_around(tiles & kinds.solid != 0)
    distinct, indices = np.unique(looks, return_inverse=True)
    atlas = np.empty((len(distinct), cell, cell, 3), np.uint8)
    for index, look in enumerate(distinct.tolist()):
        bit, variant = divmod(look >> _NEIGHBOURS, _VARIANTS)
        (kind,) = kinds.stack(1 << bit)
        assert issubclass(kind, Tile)
        if cell < SMALLEST_DRAWN_CELL:
            atlas[index] = art.main_colour(art.portrait(kind))
        else:
            nearest = (2 * np.arange(cell) + 1) * TILE // (2 * cell)
            atlas[index] = _draw_tile(kind, variant, look % (1 << _NEIGHBOURS))[nearest][:, nearest]
    pixels = atlas[indices.reshape(rows, columns)].swapaxes(1, 2)
    picture = pygame.Surface((columns * cell, rows * cell), depth=32)
    picture.blit(pygame.image.frombuffer(pixels.tobytes(), picture.size, "RGB"))
    return picture


def _scatter(rows: int, columns: int) -> NDArray[np.int64]:
    """A variant for each cell, from its position alone: drawing must not roll the game's dice."""
    y, x = np.indices((rows, columns), np.int64)
    mixed = (x * 73_856_093 ^ y * 19_349_663) & 0xFFFFFF
    variants: NDArray[np.int64] = (mixed * 0x9E3779B1 >> 24) % _VARIANTS
    return variants


def _solid_around(solid: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each cell, a bit for each solid cell of the 3x3 block around it, in reading order."""
    blocks = np.lib.stride_tricks.sliding_window_view(np.pad(solid, 1), (3, 3))
    around: NDArray[np.int64] = blocks.reshape(*solid.shape, -1) @ (1 << np.arange(_NEIGHBOURS))
    return around


def _draw_tile(kind: type[Tile], variant: int, around: int) -> NDArray[np.uint8]:
    pixels = _draw_ground(variant, around)
    if kind.sprite == (WallTile if kind.solid else FloorTile).sprite:
        return pixels
    picture = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
    picture.blit(art.portrait(kind))
    return _pixels(picture)


@lru_cache(maxsize=4096)
def _draw_ground(variant: int, around: int) -> NDArray[np.uint8]:
    solid = (around >> np.arange(_NEIGHBOURS) & 1).astype(bool).reshape(3, 3)
    return _draw_wall(variant, solid) if solid[1, 1] else _draw_floor(variant, solid)


def _draw_wall(variant: int, solid: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """A wall shows its face where the ground in front is open, and a rim round its top."""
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
    """The light comes from the upper left."""
    pixels = _variant("floor", variant)
    walls = _enlarged(solid)
    down, right = _SHADOW_REACH
    shaded = _shifted(walls, -down, 0) | _shifted(walls, 0, -right) | _shifted(walls, -down, -right)
    pixels[shaded] = pixels[shaded] * _SHADE
    return pixels


def _variant(name: str, variant: int) -> NDArray[np.uint8]:
    # Earlier variants come up more often, so cracks and moss stay rare.
    names = art.variants(name)
    return _pixels(art.sprite(names[variant**2 * len(names) // _VARIANTS**2]))


def _pixels(picture: pygame.Surface) -> NDArray[np.uint8]:
    return np.array(pygame.surfarray.array3d(picture).swapaxes(0, 1), np.uint8)


def _enlarged(block: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return block.repeat(TILE, axis=0).repeat(TILE, axis=1)


def _shifted(block: NDArray[np.bool_], down: int, right: int) -> NDArray[np.bool_]:
    """For each pixel of a 3x3 block's middle cell, the pixel at this offset from it."""
    return block[TILE + down : 2 * TILE + down, TILE + right : 2 * TILE + right]
