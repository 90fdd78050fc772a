"""The pane beside the map: the player's status, an agent's opinion, the legend and the keys."""

from __future__ import annotations

import pygame

from ninja_env.engine import Game, Player
from ninja_env.ui import art, font, theme
from ninja_env.ui.commentary import draw_opinion, draw_playback
from ninja_env.ui.layout import Layout
from ninja_env.ui.legend import draw_legend
from ninja_env.ui.overlay import KeyHint, Overlay
from ninja_env.ui.panes import KEYCAP_HEIGHT, PADDING, draw_hint, hint_rows, hint_width, pane

_ROW = 12
_ICON_ROOM = 10
_ATTACK_WIDTH = 55
_FIGURE_GAP = 12
_BAR_HEIGHT = 7
_HINT_ROW = KEYCAP_HEIGHT + 3
_HINT_GAP = 8


def draw_sidebar(surface: pygame.Surface, layout: Layout, game: Game, overlay: Overlay) -> None:
    """The status goes at the top and the keys at the bottom. The legend gets what is left."""
    with pane(surface, layout.sidebar, layout.scale) as canvas:
        top = _draw_status(canvas, game)
        if overlay.playback is not None:
            _draw_rule(canvas, top)
            top = draw_playback(canvas, overlay.playback, top + PADDING)
        if overlay.opinion is not None:
            top = draw_opinion(canvas, overlay.opinion, top)
        bottom = _draw_keys(canvas, overlay.keys, top)
        room = pygame.Rect(PADDING, top + PADDING, canvas.width - 2 * PADDING, 0)
        room.height = bottom - room.top - 1
        if room.height >= art.TILE:
            _draw_rule(canvas, top)
            draw_legend(canvas, room, game)


def _draw_status(canvas: pygame.Surface, game: Game) -> int:
    player = game.dungeon.player
    left, right = PADDING, canvas.width - PADDING
    title = font.render(game.title, theme.ACCENT)
    if 2 * title.width <= right - left:
        title = pygame.transform.scale_by(title, 2)
    canvas.blit(title, title.get_rect(midtop=(canvas.width // 2, PADDING + 2)))

    y = 32
    _draw_figure(canvas, "heart", "Health", f"{player.health}/{player.max_health}", left, right, y)
    _draw_health_bar(canvas, player, pygame.Rect(left, y + _ROW - 1, right - left, _BAR_HEIGHT))
    y += 2 * _ROW
    middle = left + _ATTACK_WIDTH
    _draw_figure(canvas, "sword", "Attack", str(player.attack_power), left, middle, y)
    _draw_figure(canvas, "shield", "Defence", str(player.defence), middle + _FIGURE_GAP, right, y)
    _draw_figure(canvas, None, "Steps", str(game.steps), left, right, y + _ROW)
    _draw_figure(canvas, None, "Seed", str(game.seed), left, right, y + 2 * _ROW)
    return y + 3 * _ROW + 1


def _draw_figure(
    canvas: pygame.Surface, icon: str | None, label: str, value: str, left: int, right: int, y: int
) -> None:
    if icon is not None:
        canvas.blit(art.sprite(icon), (left, y))
        left += _ICON_ROOM
    font.write(canvas, label, theme.MUTED, topleft=(left, y))
    font.write(canvas, value, theme.TEXT, topright=(right, y))


def _draw_health_bar(canvas: pygame.Surface, player: Player, bar: pygame.Rect) -> None:
    canvas.fill(theme.HEALTH_LOST, bar)
    length = bar.width * min(player.health, player.max_health) // player.max_health
    if player.alive:
        canvas.fill(theme.HEALTH, (bar.topleft, (max(1, length), bar.height)))
        canvas.fill(theme.HEALTH_SHINE, (bar.topleft, (max(1, length), 1)))
    if player.max_health * 4 <= bar.width:
        for point in range(1, player.max_health):
            x = bar.left + bar.width * point // player.max_health
            canvas.fill(theme.PANE, (x, bar.top, 1, bar.height))


def _draw_keys(canvas: pygame.Surface, keys: tuple[KeyHint, ...], highest: int) -> int:
    rows = hint_rows(keys, canvas.width - 2 * PADDING, _HINT_GAP)
    top = canvas.height - len(rows) * _HINT_ROW - PADDING - 2
    if not rows or top < highest:
        return canvas.height
    _draw_rule(canvas, top)
    for row, hints in enumerate(rows):
        x = PADDING
        for hint in hints:
            draw_hint(canvas, hint, x, top + PADDING + row * _HINT_ROW)
            x += hint_width(hint) + _HINT_GAP
    return top


def _draw_rule(canvas: pygame.Surface, y: int) -> None:
    canvas.fill(theme.BORDER, (PADDING, y, canvas.width - 2 * PADDING, 1))
