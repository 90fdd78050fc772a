"""The pane that shows what an agent observes."""

from __future__ import annotations

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.ui.art import font, theme
from ninja_env.ui.data.overlay import AgentView
from ninja_env.ui.panes.canvas import PADDING, Canvas, Picture, Spot, Tip

_ROW = font.LINE_HEIGHT
_PLANE_COLUMN = 66
_STAT_COLUMN = 98
_LARGEST_DOT = 5
_INKS = np.array([theme.HIGHLIGHT, theme.TEXT], np.uint8)


def draw_agent_view(picture: Picture, area: pygame.Rect, agent_view: AgentView) -> None:
    """Draw the observation in small print. If room is short, all-zero parts are left out."""
    with picture.pane(area, theme.ACCENT, (picture.layout.scale + 1) // 2) as canvas:
        heading = font.write(canvas, "What the agent observes", theme.ACCENT, topleft=(PADDING, 5))
        room = pygame.Rect(PADDING, heading.bottom + 3, canvas.width - 2 * PADDING, 0)
        room.height = canvas.height - room.top - 3
        if agent_view.picture is not None:
            _draw_pixels(canvas, room, agent_view.picture, max(1, min(room.size)))
            return
        room.height -= _draw_stats(canvas, room, agent_view.stats)
        _draw_planes(canvas, room, agent_view.planes)


def _draw_pixels(canvas: Canvas, area: pygame.Rect, pixels: NDArray[np.uint8], side: int) -> None:
    look = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
    longest = max(look.size)
    canvas.blit(pygame.transform.scale_by(look, side // longest or side / longest), area)


def _draw_stats(canvas: Canvas, room: pygame.Rect, stats: dict[str, float]) -> int:
    columns = max(1, room.width // _STAT_COLUMN)
    most = max(1, room.height // 2 // _ROW) * columns
    listed = [pair for pair in stats.items() if pair[1] or len(stats) <= most][:most]
    height, width = -(-len(listed) // columns) * _ROW, room.width // columns
    for index, (name, value) in enumerate(listed):
        x, y = room.left + index % columns * width, room.bottom - height + index // columns * _ROW
        figure = font.write(canvas, f"{value:z.2f}", theme.TEXT, topright=(x + width - 6, y))
        font.write(canvas, font.shorten(name, figure.left - x - 2), theme.MUTED, topleft=(x, y))
    return height + 2


def _draw_planes(canvas: Canvas, room: pygame.Rect, planes: dict[str, NDArray[np.bool_]]) -> None:
    columns = max(1, room.width // _PLANE_COLUMN)
    cells = max(next(iter(planes.values())).shape)
    listed = list(planes.items())
    if -(-len(listed) // columns) * (_ROW + 2 * cells + 2) > room.height:
        listed = [(name, plane) for name, plane in listed if plane.any()]
    pitch = room.height // max(1, -(-len(listed) // columns))
    side = max(cells // 4, min(pitch - _ROW - 2, _LARGEST_DOT * cells, _PLANE_COLUMN - 4), 2)
    for index, (name, plane) in enumerate(listed):
        x = room.left + index % columns * (room.width // columns)
        y = room.top + index // columns * (side + _ROW + 2)
        label = font.shorten(name, room.width // columns - 2)
        font.write(canvas, label, theme.TEXT if plane.any() else theme.MUTED, topleft=(x, y))
        area = pygame.Rect(x, y + _ROW, side, side)
        _draw_pixels(canvas, area, _INKS[plane.astype(np.intp)], side)
        canvas.spots.append(Spot(area, Tip(name, (f"Set in {plane.sum()} cells",))))
