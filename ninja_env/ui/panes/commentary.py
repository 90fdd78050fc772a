"""The sidebar's section for a watched episode: its progress, and the policy's output."""

from __future__ import annotations

import pygame

from ninja_env.ui.art import font, theme
from ninja_env.ui.data.overlay import Playback, PolicyReadout
from ninja_env.ui.panes.canvas import PADDING

MOST_BARS = 5

_ROW = font.LINE_HEIGHT
_GAP = 4
_PROGRESS_HEIGHT = 2
_MARK_ROOM = 6
_WIDEST_LABEL = 72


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
