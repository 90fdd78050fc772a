"""The pane beside the map: the status, an agent's readout, the minimap, the legend and the keys."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

import pygame

from ninja_env.engine import Creature, Figure, Game, Gauge, Player, Slot, Status
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.inputs import Pocket
from ninja_env.ui.data.overlay import KeyHint, Overlay
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.map_view import Camera
from ninja_env.ui.panes import minimap
from ninja_env.ui.panes.canvas import (
    HINT_ROW,
    PADDING,
    Canvas,
    Picture,
    Spot,
    Tip,
    draw_hint_rows,
    draw_rule,
    hint_rows,
)
from ninja_env.ui.panes.commentary import draw_agent_view, draw_playback, draw_readout
from ninja_env.ui.panes.legend import draw_legend, tip_for

_GAP = 4
_SCORE_SCALE = 3

_ROW = 11
_PORTRAIT = 2 * art.TILE + 2
_ICON_ROOM = 10
_COLUMN_GAP = 10
_BAR_HEIGHT = 7
_GAUGE_LEFT = 48
_AMOUNT_ROOM = 20
_GAUGE_COLOURS = {"ward": (140, 228, 236), "star": theme.ACCENT}

_SLOTS_GAP = 3


def draw_sidebar(
    picture: Picture, game: Game, status: Status, overlay: Overlay, camera: Camera, sight: Sight
) -> None:
    """Draw the status at the top, the keys at the bottom, and as much as fits between them."""
    area = picture.layout.sidebar
    with ExitStack() as panes:
        canvas = panes.enter_context(picture.pane(area))
        top = draw_status(canvas, game, status, overlay.counters)
        if status.slots:
            top = draw_inventory(canvas, status.slots, top)
        if status.score is not None:
            top = _draw_score(canvas, status.score, top)
        if picture.layout.annex is not None:
            area, top = picture.layout.annex, 0
            canvas = panes.enter_context(picture.pane(area))
        if overlay.playback is not None:
            draw_rule(canvas, top)
            top = draw_playback(canvas, overlay.playback, top + _GAP + 1)
        if overlay.readout is not None:
            top = draw_readout(canvas, overlay.readout, top)
        below_commentary = top
        bottom = _draw_keys(canvas, overlay.keys, top)
        # A game with no compass, whose whole map is in view, has no use for a minimap.
        dungeon = game.dungeon
        is_partial = dungeon.fog is not None or not camera.stage.contains(camera.map)
        has_use = status.goal is not None or (is_partial and sight.window is None)
        if overlay.look.minimap and has_use and bottom - top >= minimap.SIDE + 2 * _GAP:
            draw_rule(canvas, top)
            minimap.draw_minimap(
                canvas, top + _GAP, dungeon, status.goal, camera.region, sight.window
            )
            top += minimap.SIDE + 2 * _GAP - 1
        room = pygame.Rect(PADDING, top + _GAP, canvas.width - 2 * PADDING, bottom - top - _GAP - 1)
        if room.height >= art.TILE:
            draw_rule(canvas, top)
            draw_legend(canvas, room, game, sight)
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


def draw_status(
    canvas: Canvas, game: Game, status: Status, counters: Sequence[tuple[str, str]] = ()
) -> int:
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
    bar = pygame.Rect(beside, frame.bottom - _BAR_HEIGHT - 1, right - beside, _BAR_HEIGHT)
    draw_health_bar(canvas, player, bar)

    y = frame.bottom + 4
    for gauge in status.gauges[1:]:
        _draw_gauge(canvas, gauge, left, right, y)
        y += font.LINE_HEIGHT
    counters = counters or (("Steps", str(game.steps)), ("Seed", str(game.seed)))
    figures = [*status.figures, Figure(status.level_label, status.level)]
    figures += [Figure(label, value) for label, value in counters]
    half = (right - left - _COLUMN_GAP) // 2
    # Two figures share a row, unless one of them needs more than half of it.
    narrow = [figure for figure in figures if _width_of(figure) <= half]
    for index, figure in enumerate(narrow):
        start = right - half if index % 2 else left
        _draw_figure(canvas, figure, start, start + half, y + index // 2 * _ROW)
    y += -(-len(narrow) // 2) * _ROW
    for figure in figures:
        if figure not in narrow:
            _draw_figure(canvas, figure, left, right, y)
            y += _ROW
    _draw_effects(canvas, player, left, right, y)
    return y + _ROW + 1


def _draw_figure(canvas: Canvas, figure: Figure, left: int, right: int, y: int) -> None:
    canvas.spots.append(
        Spot(pygame.Rect(left, y, right - left, _ROW), Tip(f"{figure.label}: {figure.value}"))
    )
    if art.has_icon(figure.icon):
        canvas.blit(art.sprite(figure.icon), (left, y))
        left += _ICON_ROOM
    value = font.write(canvas, figure.value, theme.TEXT, topright=(right, y))
    label = font.shorten(figure.label, value.left - left - 1)
    font.write(canvas, label, theme.MUTED, topleft=(left, y))


def _width_of(figure: Figure) -> int:
    icon = _ICON_ROOM * art.has_icon(figure.icon)
    return icon + font.width(f"{figure.label} {figure.value}")


def _draw_gauge(canvas: Canvas, gauge: Gauge, left: int, right: int, y: int) -> None:
    """A row with a label, a thin bar and the amount."""
    _draw_figure(canvas, Figure(gauge.label, gauge.value, gauge.icon), left, right, y)
    start = left + max(_GAUGE_LEFT, _ICON_ROOM + font.width(gauge.label) + 2)
    track = canvas.fill(theme.HIGHLIGHT, (start, y + 1, right - _AMOUNT_ROOM - start, 5))
    _fill_bar(canvas, track, gauge.value, gauge.most, _GAUGE_COLOURS.get(gauge.icon, theme.GOOD))
    tip = Tip(
        f"{gauge.label}: {gauge.value} of {gauge.most}"
        if gauge.most
        else f"No {gauge.label.lower()}"
    )
    canvas.spots.append(Spot(pygame.Rect(left, y, right - left, font.LINE_HEIGHT), tip))


def draw_health_bar(canvas: Canvas, creature: Creature, bar: pygame.Rect) -> None:
    """A red bar, with a notch for each point if there are few."""
    health, most = creature.health, creature.max_health
    canvas.fill(theme.HEALTH_LOST, bar)
    length = _fill_bar(canvas, bar, health, most, theme.HEALTH)
    canvas.fill(theme.HEALTH_SHINE, (bar.topleft, (length, 1)))
    if most * 4 <= bar.width:
        for point in range(1, most):
            canvas.fill(theme.PANE, (bar.left + bar.width * point // most, bar.top, 1, bar.height))


def _fill_bar(canvas: Canvas, bar: pygame.Rect, value: int, most: int, colour: theme.Colour) -> int:
    """Fill a bar from the left, and return the length. Even the least amount shows."""
    amount = min(value, most)
    length = max(1, bar.width * amount // most) if amount > 0 else 0
    canvas.fill(colour, (bar.topleft, (length, bar.height)))
    return length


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
