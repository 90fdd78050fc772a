"""The pane beside the map: the status, an agent's readout, the minimap, the legend and the keys."""

from __future__ import annotations

from contextlib import ExitStack

import pygame

from ninja_env.engine import Creature, Figure, Gauge, Player, Slot
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.inputs import Pocket
from ninja_env.ui.data.overlay import Overlay
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.map_view import Camera
from ninja_env.ui.panes import commentary, minimap
from ninja_env.ui.panes.canvas import HINT_ROW, PADDING, Canvas, Picture, Spot, Tip, hint_rows
from ninja_env.ui.panes.legend import Legend, tip_for

_GAP = 4
_SCORE_SCALE = 3

_ROW = 11
_PORTRAIT = 2 * TILE + 2
_ICON_ROOM = 10
_COLUMN_GAP = 10
_BAR_HEIGHT = 7
_GAUGE_LEFT = 48
_AMOUNT_ROOM = 20
_GAUGE_COLOURS = {"ward": (140, 228, 236), "star": theme.ACCENT}
_SLOTS_GAP = 3


def draw_sidebar(picture: Picture, sight: Sight, overlay: Overlay, camera: Camera) -> None:
    """Draw the status at the top, the keys at the bottom, and as much as fits between them.

    Each section is drawn from a ``top`` down, and returns the y below it.
    """
    area, status = picture.layout.sidebar, sight.status
    with ExitStack() as panes:
        canvas = panes.enter_context(picture.pane(area))
        top = _draw_status(canvas, sight, overlay)
        if status.slots:
            top = _draw_inventory(canvas, status.slots, top)
        if status.score is not None:
            top = _draw_score(canvas, status.score, top)
        if picture.layout.annex is not None:
            area, top = picture.layout.annex, 0
            canvas = panes.enter_context(picture.pane(area))
        if overlay.playback is not None:
            canvas.rule(top)
            top = commentary.draw_playback(canvas, overlay.playback, top + _GAP + 1)
        if overlay.readout is not None:
            top = commentary.draw_readout(canvas, overlay.readout, top)
        used = top * picture.layout.scale
        keys = hint_rows(overlay.keys, canvas.right - PADDING)
        bottom = canvas.height - len(keys) * HINT_ROW - PADDING
        if keys and bottom >= top:
            canvas.rule(bottom)
            canvas.hints(keys, bottom + _GAP + 1)
        else:
            bottom = canvas.height
        # A game with no compass, whose whole map is in view, has no use for a minimap.
        is_partial = sight.dungeon.fog is not None or not camera.stage.contains(camera.map)
        has_use = status.goal is not None or (is_partial and sight.window is None)
        if overlay.look.minimap and has_use and bottom - top >= minimap.SIDE + 2 * _GAP:
            canvas.rule(top)
            minimap.draw_minimap(canvas, top + _GAP, sight, camera.region)
            top += minimap.SIDE + 2 * _GAP - 1
        if (room := canvas.row(top + _GAP, bottom - top - _GAP - 1)).height >= TILE:
            canvas.rule(top)
            Legend(sight.game, room.width).draw(canvas, room, sight)
    if overlay.agent_view is not None:
        rest = pygame.Rect(area.left, area.top + used, area.width, area.height - used)
        commentary.draw_agent_view(picture, rest, overlay.agent_view)


def _draw_score(canvas: Canvas, score: int, top: int) -> int:
    canvas.rule(top)
    figure = pygame.transform.scale_by(font.render(str(score), theme.ACCENT), _SCORE_SCALE)
    area = canvas.put(figure, topright=(canvas.right, top + PADDING))
    canvas.blit(art.enlarged(font.render("Score", theme.TEXT), 2), (PADDING, area.top + _GAP))
    return area.bottom


def _draw_status(canvas: Canvas, sight: Sight, overlay: Overlay) -> int:
    game, status, player = sight.game, sight.status, sight.dungeon.player
    frame = canvas.fill(theme.HIGHLIGHT, (PADDING, PADDING, _PORTRAIT, _PORTRAIT))
    look = art.portrait(type(player)) if player.alive else art.figure("fallen")
    canvas.blit(art.enlarged(look, 2), frame.move(1, 1))
    canvas.spots.append(Spot(frame, tip_for(player)))
    row = pygame.Rect(frame.right + 5, frame.top + 1, canvas.right - frame.right - 5, _ROW)
    canvas.write(font.shorten(player.name.capitalize(), row.width), topleft=row.topleft)
    health, *gauges = status.gauges
    amount = Figure(health.label, f"{health.value}/{health.most}", health.icon)
    _draw_figure(canvas, amount, row.move(0, _ROW + 2))
    draw_health_bar(canvas, player, row.move_to(height=_BAR_HEIGHT, bottom=frame.bottom - 1))

    row = canvas.row(frame.bottom + 4, _ROW)
    for gauge in gauges:
        _draw_gauge(canvas, gauge, row)
        row = row.move(0, font.LINE_HEIGHT)
    counters = overlay.counters or (("Steps", str(game.steps)), ("Seed", str(game.seed)))
    figures = [*status.figures, Figure(status.level_label, status.level)]
    figures += [Figure(label, value) for label, value in counters]
    half = row.move_to(width=(row.width - _COLUMN_GAP) // 2)
    # Two figures share a row, unless one of them needs more than half of it.
    narrow = [figure for figure in figures if _width_of(figure) <= half.width]
    for index, figure in enumerate(narrow):
        place = half.move(index % 2 * (row.width - half.width), index // 2 * _ROW)
        _draw_figure(canvas, figure, place)
    row = row.move(0, -(-len(narrow) // 2) * _ROW)
    for figure in figures:
        if figure not in narrow:
            _draw_figure(canvas, figure, row)
            row = row.move(0, _ROW)
    _draw_effects(canvas, player, row.top)
    return row.bottom + 1


def _draw_figure(canvas: Canvas, figure: Figure, row: pygame.Rect) -> None:
    canvas.spots.append(Spot(row, Tip(f"{figure.label}: {figure.value}")))
    left = row.left
    if art.has_icon(figure.icon):
        canvas.blit(art.sprite(figure.icon), row)
        left += _ICON_ROOM
    room = canvas.write(figure.value, topright=row.topright).left - left - 1
    canvas.write(font.shorten(figure.label, room), theme.MUTED, topleft=(left, row.top))


def _width_of(figure: Figure) -> int:
    return _ICON_ROOM * art.has_icon(figure.icon) + font.width(f"{figure.label} {figure.value}")


def _draw_gauge(canvas: Canvas, gauge: Gauge, row: pygame.Rect) -> None:
    """A row with a label, a thin bar and the amount."""
    label, value, most = gauge.label, gauge.value, gauge.most
    _draw_figure(canvas, Figure(label, value, gauge.icon), row)
    start = row.left + max(_GAUGE_LEFT, _ICON_ROOM + font.width(label) + 2)
    track = canvas.fill(theme.HIGHLIGHT, (start, row.top + 1, row.right - _AMOUNT_ROOM - start, 5))
    _fill_bar(canvas, track, value, most, _GAUGE_COLOURS.get(gauge.icon, theme.GOOD))
    tip = Tip(f"{label}: {value} of {most}" if most else f"No {label.lower()}")
    canvas.spots.append(Spot(canvas.row(row.top), tip))


def draw_health_bar(canvas: Canvas, creature: Creature, bar: pygame.Rect) -> None:
    """A red bar, with a notch for each point if there are few."""
    health, most = creature.health, creature.max_health
    canvas.fill(theme.HEALTH_LOST, bar)
    _fill_bar(canvas, bar, health, most, theme.HEALTH)
    _fill_bar(canvas, bar.move_to(height=1), health, most, theme.HEALTH_SHINE)
    if most * 4 <= bar.width:
        for point in range(1, most):
            canvas.fill(theme.PANE, (bar.left + bar.width * point // most, bar.top, 1, bar.height))


def _fill_bar(canvas: Canvas, bar: pygame.Rect, value: int, most: int, ink: theme.Colour) -> None:
    """Fill a bar from the left. Even the least amount shows."""
    if (amount := min(value, most)) > 0:
        canvas.fill(ink, bar.move_to(width=max(1, bar.width * amount // most)))


def _draw_effects(canvas: Canvas, player: Player, y: int) -> None:
    label, right = canvas.write("Effects", theme.MUTED, topleft=(PADDING, y)), canvas.right
    if not player.buffs:
        canvas.write("none", theme.MUTED, topright=(right, y))
    for buff in player.buffs:
        name = buff.name
        look = art.sprite(name) if art.has_icon(name) else font.render(name, theme.ACCENT)
        if right - look.width <= label.right:
            break
        area = canvas.put(look, topright=(right, y))
        tip = Tip(name.capitalize(), (buff.description(), f"Turns left: {buff.turns_left}"))
        canvas.spots.append(Spot(area.inflate(2, 2), tip))
        right = area.left - 4


def _draw_inventory(canvas: Canvas, slots: list[Slot], top: int) -> int:
    across = max(1, (canvas.right - PADDING) // TILE)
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
            corner = area.move(0, 2).bottomright
            canvas.put(art.lettering(slot.count, theme.TEXT), bottomright=corner)
        canvas.spots.append(Spot(area, tip, Pocket(index)))
    return top + -(-len(slots) // across) * TILE + _SLOTS_GAP
