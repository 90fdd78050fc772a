"""The strip along the top: the game's title and its aim, and the lives and the timer."""

from __future__ import annotations

import pygame

from ninja_env.engine import Gauge, Status
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.panes.canvas import PADDING, Canvas, Picture, Spot, Tip

_TOP = 4
_GAP = 10
_TIMER_WIDTH = 34
_HEART_PITCH = 9


def draw_header(picture: Picture, title: str, aim: str, status: Status) -> None:
    """Fill the layout's header."""
    with picture.pane(picture.layout.header) as canvas:
        left = font.write(canvas, title, theme.ACCENT, topleft=(PADDING, _TOP)).right + _GAP
        right = canvas.width - PADDING
        if status.countdown_ms is not None:
            right = _draw_timer(canvas, status.countdown_ms, right) - _GAP
        if status.shows_lives:
            right = _draw_lives(canvas, status.gauges[0], right) - _GAP
        font.write(canvas, font.shorten(aim, right - left), theme.MUTED, topleft=(left, _TOP))


def _draw_timer(canvas: Canvas, countdown_ms: int, right: int) -> int:
    minutes, seconds = divmod(-(-countdown_ms // 1000), 60)
    area = pygame.Rect(right - _TIMER_WIDTH, _TOP, _TIMER_WIDTH, font.CAP_HEIGHT)
    canvas.blit(art.sprite("clock"), area)
    font.write(canvas, f"{minutes}:{seconds:02}", theme.TEXT, topright=area.topright)
    canvas.spots.append(Spot(area, Tip("Time left in this level")))
    return area.left


def _draw_lives(canvas: Canvas, lives: Gauge, right: int) -> int:
    area = pygame.Rect(
        right - lives.most * _HEART_PITCH, _TOP, lives.most * _HEART_PITCH, font.CAP_HEIGHT
    )
    for life in range(lives.most):
        heart = art.sprite("heart" if life < lives.value else "heart_lost")
        canvas.blit(heart, area.move(life * _HEART_PITCH, 0))
    canvas.spots.append(Spot(area, Tip(f"{lives.label}: {lives.value}")))
    return area.left
