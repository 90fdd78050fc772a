"""Where the map and the panes go in a picture of any size."""

from __future__ import annotations

from dataclasses import dataclass

import pygame

from ninja_env.ui.art import TILE

# In the panes' own pixels, each of which takes `Layout.scale` pixels of the picture.
_GAP = 6
_SIDEBAR_WIDTH = 140
_LOG_HEIGHT = 48
_STAGE_SIDE = 15 * TILE
_PANES_WIDTH = _SIDEBAR_WIDTH + 3 * _GAP
_PANES_HEIGHT = _LOG_HEIGHT + 3 * _GAP

_READABLE_SCALE = 2
_SMALLEST_READABLE = (640, 480)
_LARGEST_DOUBLED_MAP = 24
_LARGEST_FRAME_STAGE = 1024


@dataclass(frozen=True)
class Layout:
    """The parts of one picture.

    Attributes:
        scale: How much the panes and their text are enlarged.
        cell: The side of a cell. Below 1, ``map`` is smaller than the grid.
        stage: The map and the empty space around a small one.
        size: The smallest picture that holds all this.
    """

    scale: int
    cell: float
    map: pygame.Rect
    stage: pygame.Rect
    log: pygame.Rect
    sidebar: pygame.Rect
    size: tuple[int, int]


def arrange(size: tuple[int, int], columns: int, rows: int, scale: int | None = None) -> Layout:
    """Centre the whole map, as large as stays crisp, with the log below and the sidebar beside."""
    width, height = size
    scale = scale or _pane_scale(width, height)
    gap = _GAP * scale
    room_x = max(1, width - _PANES_WIDTH * scale)
    room_y = max(1, height - _PANES_HEIGHT * scale)
    cell = _crisp_cell(min(room_x / columns, room_y / rows))
    area = pygame.Rect(0, 0, max(1, int(cell * columns)), max(1, int(cell * rows)))
    stage = pygame.Rect(
        0,
        0,
        max(area.width, min(room_x, _STAGE_SIDE * scale)),
        max(area.height, min(room_y, _STAGE_SIDE * scale)),
    )
    needed = (stage.width + _PANES_WIDTH * scale, stage.height + _PANES_HEIGHT * scale)
    stage.topleft = ((width - needed[0]) // 2 + gap, (height - needed[1]) // 2 + gap)
    area.center = stage.center
    log = pygame.Rect(stage.left, stage.bottom + gap, stage.width, _LOG_HEIGHT * scale)
    sidebar = pygame.Rect(
        stage.right + gap, stage.top, _SIDEBAR_WIDTH * scale, log.bottom - stage.top
    )
    return Layout(scale, cell, area, stage, log, sidebar, needed)


def frame_layout(columns: int, rows: int) -> Layout:
    """The layout of an offscreen frame. Its sides are even, as video encoders require."""
    scale = _READABLE_SCALE
    longest = max(columns, rows)
    wanted = longest * TILE * (2 if longest <= _LARGEST_DOUBLED_MAP else 1)
    side = min(max(wanted, _STAGE_SIDE * scale), _LARGEST_FRAME_STAGE)
    room = (side + _PANES_WIDTH * scale, side + _PANES_HEIGHT * scale)
    width, height = arrange(room, columns, rows, scale).size
    return arrange((width + width % 2, height + height % 2), columns, rows, scale)


def _pane_scale(width: int, height: int) -> int:
    roomy = min(width // (_STAGE_SIDE + _PANES_WIDTH), height // (_STAGE_SIDE + _PANES_HEIGHT))
    # Readable text is worth a smaller map.
    readable = width >= _SMALLEST_READABLE[0] and height >= _SMALLEST_READABLE[1]
    return max(roomy, _READABLE_SCALE if readable else 1)


def _crisp_cell(room: float) -> float:
    """A whole multiple of a sprite if one fits, else a whole number of pixels if one fits."""
    if room >= TILE:
        return room // TILE * TILE
    return room // 1 or room
