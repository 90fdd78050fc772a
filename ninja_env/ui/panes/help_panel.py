"""The help panel: the aim, every key, and the legend."""

from __future__ import annotations

import pygame

from ninja_env.engine import Game
from ninja_env.ui.art import font, theme
from ninja_env.ui.data.overlay import KeyHint
from ninja_env.ui.panes.canvas import (
    KEYCAP_HEIGHT,
    PADDING,
    Picture,
    Spot,
    draw_heading,
    draw_hint,
    draw_rule,
)
from ninja_env.ui.panes.legend import draw_legend, legend_height

_WIDTH = 288
_COLUMNS = 2
_KEYS_TOP = 48
_KEY_ROW = KEYCAP_HEIGHT + 1


def draw_help(picture: Picture, game: Game, keys: tuple[KeyHint, ...]) -> None:
    """Draw the panel in the middle of the picture."""
    whole, scale = picture.layout.whole, picture.layout.scale
    rows = -(-len(keys) // _COLUMNS)
    room = pygame.Rect(2 * PADDING, _KEYS_TOP + rows * _KEY_ROW + PADDING, _WIDTH - 4 * PADDING, 0)
    room.height = min(
        legend_height(room.width, game), whole.height // scale - room.top - 2 * PADDING
    )
    area = picture.box(_WIDTH, room.bottom + PADDING)
    area.center = whole.center
    picture.dim(whole)
    picture.spots.append(Spot(whole))
    picture.surface.fill(theme.BACKDROP, area.inflate(2 * scale, 2 * scale))
    with picture.pane(area, theme.MUTED) as canvas:
        draw_heading(canvas, "Help", theme.ACCENT, PADDING + 2)
        aim = font.shorten(game.aim, room.width)
        font.write(canvas, aim, theme.TEXT, midtop=(_WIDTH // 2, _KEYS_TOP - 19))
        draw_rule(canvas, _KEYS_TOP - PADDING)
        for index, hint in enumerate(keys):
            x = room.left + index // rows * room.width // _COLUMNS
            draw_hint(canvas, hint, x, _KEYS_TOP + index % rows * _KEY_ROW)
        draw_rule(canvas, room.top - PADDING + 1)
        draw_legend(canvas, room, game)
