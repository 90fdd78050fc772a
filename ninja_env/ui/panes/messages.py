"""What the game tells the player round the map: the header, the log, a prompt and notices."""

from __future__ import annotations

from collections.abc import Sequence

import pygame

from ninja_env.engine import Creature, Gauge, Status
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.journal import Line
from ninja_env.ui.panes.canvas import PADDING, Canvas, Picture, Spot, Tip
from ninja_env.ui.panes.sidebar import draw_health_bar

_TOP = 4
_GAP = 10
_TIMER_WIDTH = 34
_HEART_PITCH = 9

_LOG_TOP = 3
_INDENT = 6

_MARGIN = 4
_BOSS_SIZE = (160, 23)


def draw_header(picture: Picture, title: str, aim: str, status: Status) -> None:
    """Fill the layout's header."""
    with picture.pane(picture.layout.header) as canvas:
        left, right = PADDING, canvas.width - PADDING
        if status.countdown_ms is not None:
            right = _draw_timer(canvas, status.countdown_ms, right) - _GAP
        if status.shows_lives:
            right = _draw_lives(canvas, status.gauges[0], right) - _GAP
        if font.width(title) + _GAP + font.width(aim) <= right - left:  # The aim matters more.
            left = font.write(canvas, title, theme.ACCENT, topleft=(left, _TOP)).right + _GAP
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
            colour = line.tone.value if newest else theme.MUTED
            if newest and line.tone is theme.Tone.WARNING:
                canvas.fill(colour, (0, y - 1, canvas.width, font.LINE_HEIGHT))
                colour = theme.TEXT
            if newest and part == 0:
                canvas.fill(colour, (PADDING, y + 3, 2, 2))
            font.write(canvas, text, colour, topleft=(PADDING + _INDENT, y))


def draw_prompt(picture: Picture, text: str) -> None:
    """Show a message in the log's place."""
    with picture.pane(picture.layout.log, theme.ACCENT) as canvas:
        lines = font.wrap(text, canvas.width - 2 * PADDING)
        top = (canvas.height - len(lines) * font.LINE_HEIGHT) // 2 + 1
        font.write_lines(canvas, lines, theme.ACCENT, midtop=(canvas.width // 2, top))


def draw_caption(picture: Picture, text: str) -> pygame.Rect:
    """Draw a text at the top of the stage, and return the room that it leaves for the map."""
    stage = picture.layout.stage
    if not text:
        return stage
    top = _draw_text(picture, text, stage.width, theme.ACCENT, midtop=stage.midtop).bottom
    return pygame.Rect(stage.left, top, stage.width, max(1, stage.bottom - top))


def draw_notices(
    picture: Picture, stage: pygame.Rect, status: Status, warning: str, player: pygame.Rect
) -> None:
    """Draw the boss's health bar and a warning or a hint, away from the ``player`` rectangle."""
    scale = picture.layout.scale
    room = stage.inflate([-2 * _MARGIN * scale] * 2)
    if status.boss is not None:
        area = picture.box(*_BOSS_SIZE).move_to(midtop=room.midtop)
        if player.centery < room.top + room.height // 3:
            area.bottom = room.bottom
            room.height -= area.height
        _draw_boss(picture, status.boss, area)
    side = "midtop" if player.centery > room.bottom - room.height // 4 else "midbottom"
    anchor = {side: getattr(room, side)}
    if warning:
        pygame.draw.rect(picture.surface, theme.WARNING, stage, 2 * scale)
        _draw_text(picture, warning, room.width, theme.TEXT, theme.WARNING, **anchor)
    elif status.hint:
        _draw_text(picture, status.hint, room.width, theme.TEXT, theme.PANE, **anchor)


def _draw_text(
    picture: Picture,
    text: str,
    room: int,
    colour: theme.Colour,
    ground: theme.Colour = theme.PANE,
    **anchor: tuple[int, int],
) -> pygame.Rect:
    lines = font.wrap(text, max(40, room // picture.layout.scale - 2 * PADDING))
    area = picture.box(max(map(font.width, lines)) + 2 * PADDING, len(lines) * font.LINE_HEIGHT + 5)
    with picture.pane(area := area.move_to(**anchor), theme.MUTED) as canvas:
        canvas.fill(ground)
        font.write_lines(canvas, lines, colour, topleft=(PADDING, 4))
    return area


def _draw_boss(picture: Picture, boss: Creature, area: pygame.Rect) -> None:
    with picture.pane(area, theme.HEALTH) as canvas:
        right = canvas.width - PADDING
        font.write(canvas, boss.name.capitalize(), theme.ACCENT, topleft=(PADDING, 4))
        font.write(canvas, f"{boss.health}/{boss.max_health}", theme.TEXT, topright=(right, 4))
        draw_health_bar(canvas, boss, pygame.Rect(PADDING, 14, right - PADDING, 5))
