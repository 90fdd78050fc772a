"""What is shown of an agent: what it observes, its progress and its output."""

from __future__ import annotations

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.ui.art import font, theme
from ninja_env.ui.data.overlay import AgentView, Playback, PolicyReadout
from ninja_env.ui.map.map_view import Camera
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


def frame_the_observed(picture: Picture, camera: Camera, agent_view: AgentView) -> None:
    """Dim the map, except for the cells that the agent observes."""
    left, top, width, height = agent_view.window
    window = camera.square(left, top).union(camera.square(left + width - 1, top + height - 1))
    inside = window.clip(camera.stage).clip(picture.layout.whole)
    kept = picture.surface.subsurface(inside).copy() if inside else None
    picture.dim(camera.stage)
    if kept is not None:
        picture.surface.blit(kept, inside)
        pygame.draw.rect(picture.surface, theme.ACCENT, inside, picture.layout.scale)


def draw_agent_view(picture: Picture, area: pygame.Rect, agent_view: AgentView) -> None:
    """Draw the observation in small print. If room is short, all-zero parts are left out."""
    with picture.pane(area, theme.ACCENT, (picture.layout.scale + 1) // 2) as canvas:
        heading = canvas.write("What the agent observes", theme.ACCENT, topleft=(PADDING, 5))
        room = canvas.row(heading.bottom + 3, canvas.height - heading.bottom - 6)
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
        figure = canvas.write(f"{value:z.2f}", topright=(x + width - 6, y))
        canvas.write(font.shorten(name, figure.left - x - 2), theme.MUTED, topleft=(x, y))
    return height + 2


def _draw_planes(canvas: Canvas, room: pygame.Rect, planes: dict[str, NDArray[np.bool_]]) -> None:
    columns = max(1, room.width // max(_PLANE_COLUMN, max(map(font.width, planes)) + _LABEL_GAP))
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
        canvas.write(label, theme.TEXT if plane.any() else theme.MUTED, topleft=(x, y))
        area = pygame.Rect(x, y + _ROW, side, side)
        _draw_pixels(canvas, area, _INKS[plane.astype(np.intp)], side)
        canvas.spots.append(Spot(area, Tip(name, (f"Set in {plane.sum()} cells",))))


def draw_playback(canvas: Canvas, playback: Playback, top: int) -> int:
    """Draw the name, speed and progress from ``top`` down, and return the y below them."""
    pace = canvas.write(playback.pace, theme.MUTED, topright=(canvas.right, top))
    track = canvas.row(top + _ROW + 1, _PROGRESS_HEIGHT)
    name = font.shorten(playback.name, track.width - pace.width - _GAP)
    canvas.write(name, theme.ACCENT, topleft=(PADDING, top))
    # The bar's space is reserved even if the length is unknown, so that the layout stays still.
    if playback.length:
        _draw_bar(canvas, track, playback.step / playback.length, theme.MUTED)
    return track.bottom + _GAP


def draw_readout(canvas: Canvas, readout: PolicyReadout, top: int) -> int:
    """Draw a bar for each likely action and then the value, and return the y below them."""
    left, right = PADDING, canvas.right
    label_room = min(max(map(font.width, readout.actions)), _WIDEST_LABEL)
    bar_left = left + _MARK_ROOM + label_room + _GAP
    bar_width = right - font.width("100%") - _GAP - bar_left
    for action in listed_actions(readout):
        chosen, share = action == readout.chosen, readout.probabilities[action]
        colour = theme.ACCENT if chosen else theme.MUTED
        if chosen:
            canvas.pointer(left, top)
        label = font.shorten(readout.actions[action], label_room)
        canvas.write(label, colour, topleft=(left + _MARK_ROOM, top))
        _draw_bar(canvas, pygame.Rect(bar_left, top, bar_width, font.CAP_HEIGHT), share, colour)
        if readout.chosen is not None:
            canvas.write(f"{share:.0%}", colour, topright=(right, top))
        top += _ROW
    canvas.write("Value", theme.MUTED, topleft=(left, top + 1))
    if readout.value is not None:
        canvas.write(f"{readout.value:+z.2f}", topright=(right, top + 1))
    return top + _ROW + _GAP


def listed_actions(readout: PolicyReadout) -> list[int]:
    """The chosen action and the likeliest others, in the game's order."""
    shares = readout.probabilities
    ranked = sorted(range(len(shares)), key=lambda x: (x != readout.chosen, -shares[x]))
    return sorted(ranked[:MOST_BARS])


def _draw_bar(canvas: Canvas, track: pygame.Rect, share: float, colour: theme.Colour) -> None:
    canvas.fill(theme.BORDER, track)
    if share > 0:  # A NaN from a broken network fails this, and so draws nothing.
        canvas.fill(colour, track.move_to(width=round(track.width * min(share, 1))))
