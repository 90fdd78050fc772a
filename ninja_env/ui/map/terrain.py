"""The tiles in view, under their fog. They are drawn only from what the player knows."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import Dungeon, DungeonElement, FloorTile, Kinds, WallTile
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art import theme
from ninja_env.ui.art.sprites import TILE

_REMEMBERED_SHADE = (0.46, 0.48, 0.62)
_REMEMBERED_STRIPE = 0.82
_FRINGE_SHADES = (0.3, 0.55, 0.8)
_SIDES = [1 << place for place in (1, 3, 5, 7)]  # Above, left, right and below, in a 3x3 block

VARIANTS = 16
NEIGHBOURS = 9

_FACE_ROW = 8
_LIT_RIM = (128, 140, 178)
_SHADED_RIM = (92, 102, 140)
_SHADE = (0.72, 0.70, 0.80)
_SHADOW_REACH = (3, 2)
# Each level uses the next tint, so that it looks different from the last.
_TINTS = ((1, 1, 1), (0.86, 1, 0.94), (1.16, 0.98, 0.8), (0.84, 0.98, 1.18), (0.98, 0.88, 1.1))


class Terrain:
    """Draws a region's tiles, and keeps the picture until they or the region change."""

    def __init__(self) -> None:
        self._picture = pygame.Surface((0, 0))
        self._shown: object = None

    def picture(
        self, dungeon: Dungeon, region: pygame.Rect, zoom: float, window: pygame.Rect | None
    ) -> pygame.Surface:
        """Return the tiles as the player knows them, with the items that it remembers."""
        kinds = dungeon.kinds
        masks = known_masks(dungeon, region.inflate(2, 2), window)
        loose = np.where(masks & kinds.remembered, int(kinds.loose), 0)
        marks = sum(int(kinds.mark(name)) for name in kinds.own_marks)
        masks &= loose | kinds.tiles | kinds.unknown | kinds.remembered | marks
        wanted = (kinds, dungeon.depth, tuple(region), zoom, masks.tobytes())
        if wanted != self._shown:
            small = _compose(kinds, dungeon.depth, region, masks)
            self._picture = pygame.transform.scale_by(small, zoom)
            self._shown = wanted
        return self._picture


def _compose(
    kinds: Kinds, depth: int, region: pygame.Rect, masks: NDArray[np.int64]
) -> pygame.Surface:
    picture = pygame.Surface((region.width * TILE, region.height * TILE), depth=32)
    picture.fill(theme.BACKDROP)
    if not region:
        return picture
    # An unknown cell counts as a wall, or the shape of a wall beside it would reveal what it is.
    solid = _around(masks & (kinds.solid | kinds.unknown) != 0)
    unknown = _around(masks & kinds.unknown != 0) & sum(_SIDES)
    inner = masks[1:-1, 1:-1]
    y, x = np.array(np.nonzero(inner & kinds.unknown == 0), np.int64)
    # A cell's variant comes from its position, because drawing must not use the dice.
    mixed = ((x + region.left) * 73_856_093 ^ (y + region.top) * 19_349_663) & 0xFFFFFF
    variants = (mixed * 0x9E3779B1 >> 24) % VARIANTS
    facts = (inner[y, x], variants, solid[y, x], unknown[y, x], x * TILE, y * TILE)
    picture.fblits(
        (_draw_cell(kinds, depth, mask, variant, around, fringe), (left, top))
        for mask, variant, around, fringe, left, top in np.transpose(facts).tolist()
    )
    return picture


def _around(marked: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return a number for each inner cell, with a bit for each marked cell of its 3x3 block."""
    blocks = np.lib.stride_tricks.sliding_window_view(marked, (3, 3))
    around: NDArray[np.int64] = blocks.reshape(*blocks.shape[:2], -1) @ (1 << np.arange(NEIGHBOURS))
    return around


@lru_cache(maxsize=8192)
def _draw_cell(
    kinds: Kinds, depth: int, mask: int, variant: int, around: int, fringe: int
) -> pygame.Surface:
    tile, *loose = kinds.stack(mask)
    picture = pygame.Surface((TILE, TILE), depth=32)
    marks = [name for name in kinds.own_marks if mask & kinds.mark(name)]
    picture.blit(art.dyed(_draw_tile(tile, depth, variant, around), marks))
    for inset, name in enumerate(marks, 1):
        frame = picture.get_rect().inflate(-2 * inset, -2 * inset)
        pygame.draw.rect(picture, art.colour_for(name), frame, 1)
    for kind in loose:
        picture.blit(art.dyed(art.portrait(kind), marks))
    shade = np.ones((TILE, TILE, 3))
    if mask & kinds.remembered:
        shade *= _REMEMBERED_SHADE
        shade[:, ::2] *= _REMEMBERED_STRIPE  # Stripes do not rely on colour vision.
    edges = shade.swapaxes(0, 1), shade, shade[::-1], shade.swapaxes(0, 1)[::-1]
    for inward, share in enumerate(_FRINGE_SHADES):
        for side, near in zip(_SIDES, edges, strict=True):
            if fringe & side:
                near[inward] *= share
    pixels = pygame.surfarray.array3d(picture) * shade
    lit = pixels if shade.min() == 1 else np.maximum(pixels, theme.BACKDROP)
    pygame.surfarray.blit_array(picture, lit.astype(np.uint8))
    return picture


def known_masks(
    dungeon: Dungeon, region: pygame.Rect, window: pygame.Rect | None
) -> NDArray[np.int64]:
    """Return the bit masks of a rectangle of cells. Off the map, they are unknown in fog, or 0.

    With a ``window``, all beyond it or off the map is as an agent sees the latter. Otherwise the
    shape of a wall would give its neighbours away.
    """
    grid = dungeon.known
    column: Any = grid.masks
    rows = np.frombuffer(column, np.int64)[grid.cell(0, 0) :].reshape(-1, grid.stride)
    beyond = dungeon.kinds.unknown if window is None else grid.outside
    masks = np.full((region.height, region.width), beyond, np.int64)
    inside = region.clip((0, 0, dungeon.width, dungeon.height)).clip(window or region)
    part = inside.move(-region.left, -region.top)
    shown = rows[inside.top : inside.bottom, inside.left : inside.right]
    masks[part.top : part.bottom, part.left : part.right] = shown
    return masks


def _draw_tile(kind: type[DungeonElement], depth: int, variant: int, around: int) -> pygame.Surface:
    """Draw a tile. ``around`` has a bit for each solid cell of its 3x3 block, row by row."""
    ground = _draw_ground(variant, around) * np.array(_TINTS[depth % len(_TINTS)])
    picture = pygame.surfarray.make_surface(ground.clip(0, 255).astype(np.uint8).swapaxes(0, 1))
    if kind.sprite not in (WallTile.sprite, FloorTile.sprite) or not art.has_sprite(kind):
        picture.blit(art.portrait(kind))
    return picture


@lru_cache(maxsize=4096)
def _draw_ground(variant: int, around: int) -> NDArray[np.uint8]:
    """Draw a wall with a rim and a front face, or a floor in the shadows of the walls nearby."""
    solid = (around >> np.arange(NEIGHBOURS) & 1).astype(bool).reshape(3, 3)
    walls = solid.repeat(TILE, axis=0).repeat(TILE, axis=1)

    def wall_at(down: int, right: int) -> NDArray[np.bool_]:
        """Whether each pixel of the middle cell has a wall that far from it."""
        return walls[TILE + down : 2 * TILE + down, TILE + right : 2 * TILE + right]

    if not solid[1, 1]:
        pixels, (down, right) = _variant("floor", variant), _SHADOW_REACH
        shaded = wall_at(-down, 0) | wall_at(0, -right) | wall_at(-down, -right)
        pixels[shaded] = pixels[shaded] * _SHADE
        return pixels
    pixels = _variant("wall_top" if solid[2, 1] else "wall", variant)
    for row in (0, 1):  # The rim goes round the top, which leaves out any front face.
        walls[row * TILE + _FACE_ROW : (row + 1) * TILE] &= solid[row + 1].repeat(TILE)
    for down, right in ((-1, -1), (-1, 1), (1, -1), (1, 1), (0, 1), (0, -1), (-1, 0)):
        pixels[wall_at(0, 0) & ~wall_at(down, right)] = _SHADED_RIM
    pixels[wall_at(0, 0) & ~wall_at(1, 0)] = _LIT_RIM
    return pixels


def _variant(name: str, variant: int) -> NDArray[np.uint8]:
    # Earlier variants come up more often, so cracks and moss stay rare.
    names = art.variants(name)
    picture = art.sprite(names[variant**2 * len(names) // VARIANTS**2])
    return np.array(pygame.surfarray.array3d(picture).swapaxes(0, 1), np.uint8)
