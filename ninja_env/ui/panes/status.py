"""The top of the sidebar: the player's portrait, gauges, numbers, effects and slots."""

from __future__ import annotations

import pygame

from ninja_env.engine import Figure, Game, Gauge, Player, Slot, Status
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.inputs import Pocket
from ninja_env.ui.panes.canvas import PADDING, Canvas, Spot, Tip
from ninja_env.ui.panes.tooltip import tip_for

_ROW = 11
_PORTRAIT = 2 * art.TILE + 2
_ICON_ROOM = 10
_FIRST_COLUMN = 57
_COLUMN_GAP = 10
_BAR_HEIGHT = 7
_GAUGE_LEFT = 48
_GAUGE_WIDTH = 60
_GAUGE_COLOURS = {"ward": (140, 228, 236), "star": theme.ACCENT}

_SLOTS_GAP = 3


def draw_status(canvas: Canvas, game: Game, status: Status) -> int:
    """Draw the status at the top of the sidebar, and return the y below it."""
    player = game.dungeon.player
    left, right = PADDING, canvas.width - PADDING
    frame = canvas.fill(theme.HIGHLIGHT, (left, PADDING, _PORTRAIT, _PORTRAIT))
    look = art.portrait(type(player)) if player.alive else art.figure("fallen")
    canvas.blit(art.enlarged(look, 2), frame.move(1, 1))
    canvas.spots.append(Spot(frame, tip_for(player)))
    beside = frame.right + 5
    name = font.shorten(player.name.capitalize(), right - beside)
    font.write(canvas, name, theme.TEXT, topleft=(beside, frame.top + 1))
    health = status.gauges[0]
    amount = Figure(health.label, f"{health.value}/{health.most}", health.icon)
    _draw_figure(canvas, amount, beside, right, frame.top + _ROW + 3)
    draw_health_bar(
        canvas,
        health,
        pygame.Rect(beside, frame.bottom - _BAR_HEIGHT - 1, right - beside, _BAR_HEIGHT),
    )

    y = frame.bottom + 4
    for gauge in status.gauges[1:]:
        _draw_gauge(canvas, gauge, left, right, y)
        y += font.LINE_HEIGHT
    figures = [*status.figures, Figure("Level", status.level), Figure("Steps", game.steps)]
    middle = left + _FIRST_COLUMN
    for first, second in zip(figures[::2], [*figures[1::2], None], strict=False):
        _draw_figure(canvas, first, left, middle, y)
        if second is not None:
            _draw_figure(canvas, second, middle + _COLUMN_GAP, right, y)
        y += _ROW
    _draw_figure(canvas, Figure("Seed", game.seed), left, right, y)
    _draw_effects(canvas, player, left, right, y + _ROW)
    return y + 2 * _ROW + 1


def _draw_figure(canvas: Canvas, figure: Figure, left: int, right: int, y: int) -> None:
    canvas.spots.append(
        Spot(pygame.Rect(left, y, right - left, _ROW), Tip(f"{figure.label}: {figure.value}"))
    )
    if art.has_icon(figure.icon):
        canvas.blit(art.sprite(figure.icon), (left, y))
        left += _ICON_ROOM
    value = font.write(canvas, figure.value, theme.TEXT, topright=(right, y))
    if font.width(figure.label) < value.left - left:
        font.write(canvas, figure.label, theme.MUTED, topleft=(left, y))


def _draw_gauge(canvas: Canvas, gauge: Gauge, left: int, right: int, y: int) -> None:
    """A row with a label, a thin bar and the amount."""
    _draw_figure(canvas, Figure(gauge.label, gauge.value, gauge.icon), left, right, y)
    track = canvas.fill(theme.HIGHLIGHT, (left + _GAUGE_LEFT, y + 1, _GAUGE_WIDTH, 5))
    if gauge.value:
        length = max(1, track.width * min(gauge.value, gauge.most) // gauge.most)
        canvas.fill(
            _GAUGE_COLOURS.get(gauge.icon, theme.GOOD), (track.topleft, (length, track.height))
        )
    tip = Tip(
        f"{gauge.label}: {gauge.value} of {gauge.most}"
        if gauge.most
        else f"No {gauge.label.lower()}"
    )
    canvas.spots.append(Spot(pygame.Rect(left, y, right - left, font.LINE_HEIGHT), tip))


def draw_health_bar(canvas: Canvas, gauge: Gauge, bar: pygame.Rect) -> None:
    """A red bar, with a notch for each point if there are few."""
    canvas.fill(theme.HEALTH_LOST, bar)
    if gauge.value > 0:
        length = max(1, bar.width * min(gauge.value, gauge.most) // gauge.most)
        canvas.fill(theme.HEALTH, (bar.topleft, (length, bar.height)))
        canvas.fill(theme.HEALTH_SHINE, (bar.topleft, (length, 1)))
    if gauge.most * 4 <= bar.width:
        for point in range(1, gauge.most):
            x = bar.left + bar.width * point // gauge.most
            canvas.fill(theme.PANE, (x, bar.top, 1, bar.height))


def _draw_effects(canvas: Canvas, player: Player, left: int, right: int, y: int) -> None:
    label = font.write(canvas, "Effects", theme.MUTED, topleft=(left, y))
    if not player.buffs:
        font.write(canvas, "none", theme.MUTED, topright=(right, y))
    for buff in player.buffs:
        look = (
            art.sprite(buff.name)
            if art.has_icon(buff.name)
            else font.render(buff.name, theme.ACCENT)
        )
        if right - look.width <= label.right:
            break
        area = canvas.blit(look, look.get_rect(topright=(right, y)))
        tip = Tip(buff.name.capitalize(), (buff.description(), f"Turns left: {buff.turns_left}"))
        canvas.spots.append(Spot(area.inflate(2, 2), tip))
        right = area.left - 4


def draw_inventory(canvas: Canvas, slots: list[Slot], top: int) -> int:
    """Draw the slots from ``top`` down, framing equipped items, and return the y below them."""
    across = max(1, (canvas.width - 2 * PADDING) // TILE)
    for index, slot in enumerate(slots):
        row, column = divmod(index, across)
        area = pygame.Rect(PADDING + column * TILE, top + row * TILE, TILE, TILE)
        canvas.fill(theme.HIGHLIGHT, area.inflate(-1, -1))
        if slot.item is None:
            continue
        tip = tip_for(slot.item)
        canvas.blit(art.likeness(slot.item), area)
        if slot.worn:
            pygame.draw.rect(canvas, theme.ACCENT, area.inflate(-1, -1), 1)
            tip = Tip(f"{tip.title}, equipped", tip.lines)
        if slot.count:
            count = art.lettering(slot.count, theme.TEXT)
            canvas.blit(count, count.get_rect(bottomright=area.move(0, 2).bottomright))
        canvas.spots.append(Spot(area, tip, Pocket(index)))
    return top + -(-len(slots) // across) * TILE + _SLOTS_GAP
