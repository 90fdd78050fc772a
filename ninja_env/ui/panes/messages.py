"""What the game tells the player: the log, a prompt, and the notices along the map's edges."""

from __future__ import annotations

from collections.abc import Sequence

import pygame

from ninja_env.engine import Gauge, Status
from ninja_env.ui.art import font, theme
from ninja_env.ui.data.journal import Line
from ninja_env.ui.panes.canvas import PADDING, Picture
from ninja_env.ui.panes.status import draw_health_bar

_LOG_TOP = 3
_INDENT = 6

_MARGIN = 4
_BOSS_SIZE = (160, 23)


def draw_log(picture: Picture, lines: Sequence[Line]) -> None:
    """Show the latest lines that fit. Those of the newest step are marked, and older ones fade."""
    with picture.pane(picture.layout.log) as canvas:
        count = (canvas.height - _LOG_TOP) // font.LINE_HEIGHT
        room = canvas.width - 2 * PADDING - _INDENT
        rows = [
            (line, part, text)
            for line in list(lines)[-count:]
            for part, text in enumerate(font.wrap(line.text, room))
        ]
        for index, (line, part, text) in enumerate(rows[-count:]):
            y = _LOG_TOP + index * font.LINE_HEIGHT
            newest = line.step == lines[-1].step
            colour = theme.TONES[line.tone] if newest else theme.MUTED
            if newest and part == 0:
                canvas.fill(colour, (PADDING, y + 3, 2, 2))
            font.write(canvas, text, colour, topleft=(PADDING + _INDENT, y))


def draw_prompt(picture: Picture, text: str) -> None:
    """Show a message in the log's place."""
    with picture.pane(picture.layout.log, theme.ACCENT) as canvas:
        lines = font.wrap_lines(text, canvas.width - 2 * PADDING)
        top = (canvas.height - len(lines) * font.LINE_HEIGHT) // 2 + 1
        font.write_lines(canvas, lines, theme.ACCENT, midtop=(canvas.width // 2, top))


def draw_notices(picture: Picture, status: Status, player: pygame.Rect) -> None:
    """Draw the boss's health bar, away from the ``player`` rectangle, and the texts."""
    stage = picture.layout.stage.inflate([-2 * _MARGIN * picture.layout.scale] * 2)
    if status.boss is not None:
        area = picture.box(*_BOSS_SIZE).move_to(midtop=stage.midtop)
        if player.centery < stage.top + stage.height // 3:
            area.bottom = stage.bottom
        boss = status.boss
        _draw_boss(picture, Gauge(boss.name.capitalize(), boss.health, boss.max_health, ""), area)
    if status.caption:
        _draw_text(picture, status.caption, stage.width, theme.ACCENT, midtop=stage.midtop)
    if status.hint:
        _draw_text(picture, status.hint, stage.width, theme.TEXT, midbottom=stage.midbottom)


def _draw_text(
    picture: Picture, text: str, room: int, colour: theme.Colour, **anchor: tuple[int, int]
) -> None:
    lines = font.wrap(text, max(40, room // picture.layout.scale - 2 * PADDING))
    area = picture.box(max(map(font.width, lines)) + 2 * PADDING, len(lines) * font.LINE_HEIGHT + 5)
    with picture.pane(area.move_to(**anchor), theme.MUTED) as canvas:
        font.write_lines(canvas, lines, colour, topleft=(PADDING, 4))


def _draw_boss(picture: Picture, boss: Gauge, area: pygame.Rect) -> None:
    with picture.pane(area, theme.HEALTH) as canvas:
        right = canvas.width - PADDING
        font.write(canvas, boss.label, theme.ACCENT, topleft=(PADDING, 4))
        font.write(canvas, f"{boss.value}/{boss.most}", theme.TEXT, topright=(right, 4))
        draw_health_bar(canvas, boss, pygame.Rect(PADDING, 14, right - PADDING, 5))
