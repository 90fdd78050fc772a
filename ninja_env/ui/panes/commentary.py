"""The sidebar's sections about an agent: what it observes, its progress and its output."""

from __future__ import annotations

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.ui.art import font, theme
from ninja_env.ui.data.overlay import AgentView, Playback, PolicyReadout
from ninja_env.ui.panes.canvas import PADDING, Canvas, Picture, Spot, Tip

_ROW = font.LINE_HEIGHT
_PLANE_COLUMN = 66
_LABEL_GAP = 8
_VALUE_ROOM = 32
_LARGEST_DOT = 5
_INKS = np.array([theme.HIGHLIGHT, theme.TEXT], np.uint8)

MOST_BARS = 5

_GAP = 4
_PROGRESS_HEIGHT = 2
_MARK_ROOM = 6
_WIDEST_LABEL = 72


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
    columns = max(1, room.width // (max(map(font.width, stats)) + _VALUE_ROOM))
    most = max(1, room.height // 2 // _ROW) * columns
    listed = [pair for pair in stats.items() if pair[1] or len(stats) <= most][:most]
    height, width = -(-len(listed) // columns) * _ROW, room.width // columns
    for index, (name, value) in enumerate(listed):
        x, y = room.left + index % columns * width, room.bottom - height + index // columns * _ROW
        figure = font.write(canvas, f"{value:z.2f}", theme.TEXT, topright=(x + width - 6, y))
        font.write(canvas, font.shorten(name, figure.left - x - 2), theme.MUTED, topleft=(x, y))
    return height + 2


def _draw_planes(canvas: Canvas, room: pygame.Rect, planes: dict[str, NDArray[np.bool_]]) -> None:
    columns = max(
        1, room.width // max(_PLANE_COLUMN, *(font.width(x) + _LABEL_GAP for x in planes))
    )
    cells = max(next(iter(planes.values())).shape)
    listed = list(planes.items())
    if -(-len(listed) // columns) * (_ROW + 2 * cells + 2) > room.height:
        listed = [(name, plane) for name, plane in listed if plane.any()]
    pitch = room.height // max(1, -(-len(listed) // columns))
    side = max(cells // 4, min(pitch - _ROW - 2, _LARGEST_DOT * cells, _PLANE_COLUMN - 4), 2)
    for index, (name, plane) in enumerate(listed):
        x = room.left + index % columns * (room.width // columns)
        y = room.top + index // columns * (side + _ROW + 2)
        label = font.shorten(name, room.width // columns - _LABEL_GAP)
        font.write(canvas, label, theme.TEXT if plane.any() else theme.MUTED, topleft=(x, y))
        area = pygame.Rect(x, y + _ROW, side, side)
        _draw_pixels(canvas, area, _INKS[plane.astype(np.intp)], side)
        canvas.spots.append(Spot(area, Tip(name, (f"Set in {plane.sum()} cells",))))


def draw_playback(canvas: pygame.Surface, playback: Playback, top: int) -> int:
    """Draw the name, speed and progress from ``top`` down, and return the y below them."""
    left, right = PADDING, canvas.width - PADDING
    pace = font.write(canvas, playback.pace, theme.MUTED, topright=(right, top))
    name = font.shorten(playback.name, right - left - pace.width - _GAP)
    font.write(canvas, name, theme.ACCENT, topleft=(left, top))
    track = pygame.Rect(left, top + _ROW + 1, right - left, _PROGRESS_HEIGHT)
    # The bar's space is reserved even if the length is unknown, so that the layout stays still.
    if playback.length:
        _draw_bar(canvas, track, playback.step / playback.length, theme.MUTED)
    return track.bottom + _GAP


def draw_readout(canvas: pygame.Surface, readout: PolicyReadout, top: int) -> int:
    """Draw a bar for each likely action and then the value, and return the y below them."""
    left, right = PADDING, canvas.width - PADDING
    label_room = min(max(map(font.width, readout.actions)), _WIDEST_LABEL)
    bar_left = left + _MARK_ROOM + label_room + _GAP
    bar_width = right - font.width("100%") - _GAP - bar_left
    for action in listed_actions(readout):
        chosen, share = action == readout.chosen, readout.probabilities[action]
        colour = theme.ACCENT if chosen else theme.MUTED
        if chosen:
            pygame.draw.polygon(canvas, colour, [(left, top), (left + 3, top + 3), (left, top + 6)])
        label = font.shorten(readout.actions[action], label_room)
        font.write(canvas, label, colour, topleft=(left + _MARK_ROOM, top))
        _draw_bar(canvas, pygame.Rect(bar_left, top, bar_width, font.CAP_HEIGHT), share, colour)
        if readout.chosen is not None:
            font.write(canvas, f"{share:.0%}", colour, topright=(right, top))
        top += _ROW
    font.write(canvas, "Value", theme.MUTED, topleft=(left, top + 1))
    if readout.value is not None:
        font.write(canvas, f"{readout.value:+z.2f}", theme.TEXT, topright=(right, top + 1))
    return top + _ROW + _GAP


def listed_actions(readout: PolicyReadout) -> list[int]:
    """The chosen action and the likeliest others, in the game's order."""
    ranked = sorted(
        range(len(readout.actions)),
        key=lambda action: (action != readout.chosen, -readout.probabilities[action]),
    )
    return sorted(ranked[:MOST_BARS])


def _draw_bar(
    canvas: pygame.Surface, track: pygame.Rect, share: float, colour: theme.Colour
) -> None:
    canvas.fill(theme.BORDER, track)
    # A NaN from a broken network fails `share > 0`, and so draws nothing.
    length = round(track.width * min(share, 1)) if share > 0 else 0
    canvas.fill(colour, (track.topleft, (length, track.height)))
