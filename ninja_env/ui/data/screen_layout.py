"""Where the map and the panes go in a picture of any size."""

from __future__ import annotations

from dataclasses import dataclass

import pygame

from ninja_env.ui.art.sprites import TILE

# These sizes are in pane pixels, each of which is `ScreenLayout.scale` pixels wide on the screen.
_GAP = 4
_HEADER_HEIGHT = 15
_SIDEBAR_WIDTH = 140
_LOG_HEIGHT = 44
_STAGE_SIDE = 31 * TILE // 2  # At double scale, 31 cells fit at the sprites' own size.
_PANES_WIDTH = _SIDEBAR_WIDTH + 3 * _GAP
_PANES_HEIGHT = _HEADER_HEIGHT + _LOG_HEIGHT + 4 * _GAP

BASE_SIZE = (_STAGE_SIDE + _PANES_WIDTH, _STAGE_SIDE + _PANES_HEIGHT)
"""The size of the picture at scale 1."""

_READABLE_SCALE = 2
_SMALLEST_READABLE = (640, 480)


@dataclass(frozen=True)
class ScreenLayout:
    """The parts of one picture.

    Attributes:
        scale: How much the panes and their text are enlarged.
        least_zoom: The smallest factor by which the automatic zoom enlarges the map's sprites.
        stage: Where the map is shown.
    """

    scale: int
    least_zoom: int
    whole: pygame.Rect
    header: pygame.Rect
    stage: pygame.Rect
    log: pygame.Rect
    sidebar: pygame.Rect


def arrange(size: tuple[int, int], least_zoom: int | None = None) -> ScreenLayout:
    """Put the header at the top, the log below the map, and the sidebar beside both."""
    width, height = size
    scale = min(width // BASE_SIZE[0], height // BASE_SIZE[1])
    # The map shrinks if that is needed to keep the text readable.
    readable = width >= _SMALLEST_READABLE[0] and height >= _SMALLEST_READABLE[1]
    scale = max(scale, _READABLE_SCALE if readable else 1)
    gap = _GAP * scale
    stage_width = max(1, width // scale - _PANES_WIDTH) * scale
    stage_height = max(1, height // scale - _PANES_HEIGHT) * scale
    header = pygame.Rect(
        gap, gap, stage_width + gap + _SIDEBAR_WIDTH * scale, _HEADER_HEIGHT * scale
    )
    stage = pygame.Rect(gap, header.bottom + gap, stage_width, stage_height)
    log = pygame.Rect(gap, stage.bottom + gap, stage.width, _LOG_HEIGHT * scale)
    sidebar = pygame.Rect(
        stage.right + gap, stage.top, _SIDEBAR_WIDTH * scale, log.bottom - stage.top
    )
    least_zoom = least_zoom or max(min(scale, _READABLE_SCALE), scale - 1)
    return ScreenLayout(scale, least_zoom, pygame.Rect((0, 0), size), header, stage, log, sidebar)


def frame_layout() -> ScreenLayout:
    """Return the layout of an offscreen frame. Its map rarely scrolls, which keeps GIFs small."""
    return arrange((BASE_SIZE[0] * _READABLE_SCALE, BASE_SIZE[1] * _READABLE_SCALE), least_zoom=1)
