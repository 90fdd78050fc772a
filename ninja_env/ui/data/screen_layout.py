"""Where the map and the panes go in a picture of any size."""

from __future__ import annotations

from dataclasses import dataclass, replace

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

UPRIGHT_SIZE = (360, 500)
"""The same for a phone that is held upright."""

_UPRIGHT_PANES_HEIGHT = 168
_READABLE_SCALE = 2
_SMALLEST_READABLE = (640, 480)


@dataclass(frozen=True)
class ScreenLayout:
    """The parts of one picture.

    Attributes:
        scale: How much the panes and their text are enlarged.
        stage: Where the map is shown.
        annex: A second pane, if the sidebar has room only for the status.
        still: Whether a map is shown whole even if that makes it small. This keeps GIFs small.
    """

    scale: int
    whole: pygame.Rect
    header: pygame.Rect
    stage: pygame.Rect
    log: pygame.Rect
    sidebar: pygame.Rect
    annex: pygame.Rect | None = None
    still: bool = False


def arrange(size: tuple[int, int]) -> ScreenLayout:
    """Put the panes where they leave the most room for a square map."""
    width, height = size
    scale = max(min(width // x, height // y) for x, y in (BASE_SIZE, UPRIGHT_SIZE))
    # The map shrinks if that is needed to keep the text readable.
    readable = width >= _SMALLEST_READABLE[0] and height >= _SMALLEST_READABLE[1]
    scale = max(scale, _READABLE_SCALE if readable else 1)
    header = pygame.Rect(_GAP, _GAP, max(1, width // scale - 2 * _GAP), _HEADER_HEIGHT)
    top = header.bottom + _GAP
    body = pygame.Rect(_GAP, top, header.width, max(1, height // scale - top - _GAP))
    rest, sidebar = _beside(body, _SIDEBAR_WIDTH)
    left, middle = _beside(rest, rest.width - _SIDEBAR_WIDTH - _GAP)
    upper, lower = _below(body, _UPRIGHT_PANES_HEIGHT)
    ways = (  # Each has the stage, the log, the sidebar and any annex.
        (*_below(rest, _LOG_HEIGHT), sidebar),  # The usual one has the log below the map.
        (middle, left, sidebar),  # In a wide window, the map is between the two.
        (*_below(upper, _LOG_HEIGHT), *_beside(lower, (lower.width - _GAP) // 2)),  # On a phone
    )
    panes = max(ways, key=lambda way: min(way[0].size))
    header, stage, log, sidebar, *annex = (
        pygame.Rect([side * scale for side in pane]) for pane in (header, *panes)
    )
    whole = pygame.Rect((0, 0), size)
    return ScreenLayout(scale, whole, header, stage, log, sidebar, next(iter(annex), None))


def frame_layout() -> ScreenLayout:
    """Return the layout of an offscreen frame."""
    width, height = BASE_SIZE
    return replace(arrange((width * _READABLE_SCALE, height * _READABLE_SCALE)), still=True)


def _beside(area: pygame.Rect, width: int) -> tuple[pygame.Rect, pygame.Rect]:
    """Cut a pane of this width off the right. Return what is left, and the pane."""
    rest = pygame.Rect(area.topleft, (max(1, area.width - width - _GAP), area.height))
    return rest, pygame.Rect(rest.right + _GAP, area.top, max(1, width), area.height)


def _below(area: pygame.Rect, height: int) -> tuple[pygame.Rect, pygame.Rect]:
    rest = pygame.Rect(area.topleft, (area.width, max(1, area.height - height - _GAP)))
    return rest, pygame.Rect(area.left, rest.bottom + _GAP, area.width, height)
