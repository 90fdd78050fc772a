"""The pane beside the map: the status, an agent's readout, the minimap, the legend and the keys."""

from __future__ import annotations

import pygame

from ninja_env.engine import Game, Status
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.overlay import KeyHint, Overlay
from ninja_env.ui.map.camera import Camera
from ninja_env.ui.panes import minimap
from ninja_env.ui.panes.canvas import (
    HINT_ROW,
    PADDING,
    Canvas,
    Picture,
    draw_hint_rows,
    draw_rule,
    hint_rows,
)
from ninja_env.ui.panes.commentary import draw_agent_view, draw_playback, draw_readout
from ninja_env.ui.panes.legend import draw_legend
from ninja_env.ui.panes.status import draw_inventory, draw_status

_GAP = 4
_SCORE_SCALE = 3


def draw_sidebar(
    picture: Picture, game: Game, status: Status, overlay: Overlay, camera: Camera
) -> None:
    """Draw the status at the top, the keys at the bottom, and as much as fits between them."""
    area = picture.layout.sidebar
    with picture.pane(area) as canvas:
        top = draw_status(canvas, game, status)
        if status.slots:
            top = draw_inventory(canvas, status.slots, top)
        if status.score is not None:
            top = _draw_score(canvas, status.score, top)
        if overlay.playback is not None:
            draw_rule(canvas, top)
            top = draw_playback(canvas, overlay.playback, top + _GAP + 1)
        if overlay.readout is not None:
            top = draw_readout(canvas, overlay.readout, top)
        below_commentary = top
        bottom = _draw_keys(canvas, overlay.keys, top)
        # A game with no compass, whose whole map is in view, has no use for a minimap.
        # In the dark it would give the map away.
        has_use = status.light_radius is None and (
            status.goal is not None
            or game.dungeon.fog is not None
            or not camera.stage.contains(camera.map)
        )
        if overlay.look.minimap and has_use and bottom - top >= minimap.SIDE + 2 * _GAP:
            draw_rule(canvas, top)
            minimap.draw_minimap(canvas, top + _GAP, game.dungeon, status.goal, camera.region)
            top += minimap.SIDE + 2 * _GAP - 1
        room = pygame.Rect(PADDING, top + _GAP, canvas.width - 2 * PADDING, bottom - top - _GAP - 1)
        if room.height >= art.TILE:
            draw_rule(canvas, top)
            draw_legend(canvas, room, game, whole=False)
    if overlay.agent_view is not None:
        top = area.top + below_commentary * picture.layout.scale
        draw_agent_view(
            picture, pygame.Rect(area.left, top, area.width, area.bottom - top), overlay.agent_view
        )


def _draw_score(canvas: Canvas, score: int, top: int) -> int:
    draw_rule(canvas, top)
    figure = pygame.transform.scale_by(font.render(str(score), theme.ACCENT), _SCORE_SCALE)
    area = canvas.blit(figure, figure.get_rect(topright=(canvas.width - PADDING, top + PADDING)))
    label = pygame.transform.scale_by(font.render("Score", theme.TEXT), 2)
    canvas.blit(label, (PADDING, area.top + _GAP))
    return area.bottom


def _draw_keys(canvas: Canvas, keys: tuple[KeyHint, ...], highest: int) -> int:
    rows = hint_rows(keys, canvas.width - 2 * PADDING)
    top = canvas.height - len(rows) * HINT_ROW - PADDING
    if not rows or top < highest:
        return canvas.height
    draw_rule(canvas, top)
    draw_hint_rows(canvas, rows, top + _GAP + 1)
    return top
