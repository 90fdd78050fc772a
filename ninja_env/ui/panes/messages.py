"""What the game tells the player round the map: the header, the log, a prompt and notices."""

from __future__ import annotations

from collections.abc import Sequence

import pygame

from ninja_env.engine import Status, events
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.journal import Line
from ninja_env.ui.data.overlay import Overlay
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.panes.canvas import PADDING, Picture, Spot, Tip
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
        left, right = PADDING, canvas.right
        if status.countdown_ms is not None:
            minutes, seconds = divmod(-(-status.countdown_ms // 1000), 60)
            area = pygame.Rect(right - _TIMER_WIDTH, _TOP, _TIMER_WIDTH, font.CAP_HEIGHT)
            canvas.blit(art.sprite("clock"), area)
            canvas.write(f"{minutes}:{seconds:02}", topright=area.topright)
            canvas.spots.append(Spot(area, Tip("Time left in this level")))
            right = area.left - _GAP
        if status.shows_lives:
            lives = status.gauges[0]
            area = pygame.Rect(0, _TOP, lives.most * _HEART_PITCH, font.CAP_HEIGHT)
            area.right = right
            for life in range(lives.most):
                heart = art.sprite("heart" if life < lives.value else "heart_lost")
                canvas.blit(heart, area.move(life * _HEART_PITCH, 0))
            canvas.spots.append(Spot(area, Tip(f"{lives.label}: {lives.value}")))
            right = area.left - _GAP
        if font.width(title) + _GAP + font.width(aim) <= right - left:  # The aim matters more.
            left = canvas.write(title, theme.ACCENT, topleft=(left, _TOP)).right + _GAP
        canvas.write(font.shorten(aim, right - left), theme.MUTED, topleft=(left, _TOP))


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
            canvas.write(text, colour, topleft=(PADDING + _INDENT, y))


def draw_prompt(picture: Picture, text: str) -> None:
    """Show a message in the log's place."""
    with picture.pane(picture.layout.log, theme.ACCENT) as canvas:
        lines = font.wrap(text, canvas.width - 2 * PADDING)
        top = (canvas.height - len(lines) * font.LINE_HEIGHT) // 2 + 1
        canvas.write_lines(lines, theme.ACCENT, midtop=(canvas.width // 2, top))


def draw_caption(picture: Picture, status: Status) -> pygame.Rect:
    """Draw any caption at the top of the stage, and return the room that it leaves for the map."""
    stage = picture.layout.stage
    if not status.caption:
        return stage
    top = _draw_text(picture, status.caption, stage, "midtop", (theme.ACCENT, theme.PANE)).bottom
    return pygame.Rect(stage.left, top, stage.width, max(1, stage.bottom - top))


def draw_notices(
    picture: Picture, stage: pygame.Rect, sight: Sight, overlay: Overlay, player: pygame.Rect
) -> None:
    """Draw the boss's health bar and a warning or a hint, away from the ``player`` rectangle."""
    scale, status = picture.layout.scale, sight.status
    room = stage.inflate([-2 * _MARGIN * scale] * 2)
    if (boss := status.boss) is not None:
        area = picture.box(*_BOSS_SIZE, midtop=room.midtop)
        if player.centery < room.top + room.height // 3:
            area.bottom = room.bottom
            room.height -= area.height
        with picture.pane(area, theme.HEALTH) as canvas:
            canvas.write(boss.name.capitalize(), theme.ACCENT, topleft=(PADDING, 4))
            canvas.write(f"{boss.health}/{boss.max_health}", topright=(canvas.right, 4))
            draw_health_bar(canvas, boss, canvas.row(14, 5))
    side = "midtop" if player.centery > room.bottom - room.height // 4 else "midbottom"
    if warning := " ".join(x.log_line() for x in sight.events() if isinstance(x, events.Warned)):
        pygame.draw.rect(picture.surface, theme.WARNING, stage, 2 * scale)
        _draw_text(picture, warning, room, side, (theme.TEXT, theme.WARNING))
    # Hints are for a player, and may tell of what is out of view.
    elif status.hint and overlay.keys and overlay.playback is None and not sight.window:
        _draw_text(picture, status.hint, room, side, (theme.TEXT, theme.PANE))


def _draw_text(
    picture: Picture, text: str, room: pygame.Rect, side: str, colours: Sequence[theme.Colour]
) -> pygame.Rect:
    """Draw a text on a ground, which are the two ``colours``, at one side of the room."""
    lines = font.wrap(text, max(40, room.width // picture.layout.scale - 2 * PADDING))
    size = max(map(font.width, lines)) + 2 * PADDING, len(lines) * font.LINE_HEIGHT + 5
    area = picture.box(*size, **{side: getattr(room, side)})
    with picture.pane(area, theme.MUTED) as canvas:
        canvas.fill(colours[1])
        canvas.write_lines(lines, colours[0], topleft=(PADDING, 4))
    return area
