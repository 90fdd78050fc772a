"""The boxes over the game: a menu, which may also take the whole window, the help and a banner."""

from __future__ import annotations

import pygame

from ninja_env.engine import Game
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.inputs import Row
from ninja_env.ui.data.overlay import Banner, KeyHint, Menu, MenuItem
from ninja_env.ui.panes.canvas import (
    HINT_ROW,
    KEYCAP_HEIGHT,
    PADDING,
    Canvas,
    Picture,
    Spot,
    draw_heading,
    draw_hint,
    draw_hint_rows,
    draw_rule,
    hint_rows,
)
from ninja_env.ui.panes.legend import draw_legend, legend_height

_MENU_WIDTH = 224
_TITLE_HEIGHT = 30
_PLAIN_ROW = 14
_ICON_ROW = art.TILE + 2
_FINGER_ROW = 40
_MARK_ROOM = 10
_LOGO_SCALE = 4
_LOGO_ROOM = 48

_HELP_WIDTHS = (288, 432)
_KEY_COLUMN = 130
_KEYS_TOP = 48
_KEY_ROW = KEYCAP_HEIGHT + 1

_BANNER_WIDTH = 208
_BANNER_PADDING = 9
_BANNER_TITLE = 21


def draw_menu(picture: Picture, menu: Menu) -> None:
    """Draw a menu in the middle of the picture. A list that is too long scrolls."""
    whole, scale = picture.layout.whole, picture.layout.scale
    room = _MENU_WIDTH - 4 * PADDING
    text = font.wrap(menu.text, room)
    note_lines = max((len(font.wrap(item.note, room)) for item in menu.items), default=0)
    hints = hint_rows(menu.keys, room)
    pitch = _ICON_ROW if any(item.icon for item in menu.items) else _PLAIN_ROW
    text_top = PADDING if menu.cover else _TITLE_HEIGHT
    list_top = text_top + _height(len(text))
    around = list_top + _height(note_lines) + len(hints) * HINT_ROW + 2 * PADDING
    logo_room = _LOGO_ROOM if menu.cover else 0
    space = whole.height // scale - around - logo_room - 2 * PADDING
    count = min(len(menu.items), max(1, space // pitch))
    if count and whole.height > whole.width:  # As on a phone, where a finger must hit the row
        pitch = max(pitch, min(space // count, _FINGER_ROW // scale))
    centre = menu.selected if menu.centre is None else menu.centre
    first = min(max(0, centre - count // 2), len(menu.items) - count)

    area = picture.box(_MENU_WIDTH, around + count * pitch)
    area.center = (whole.centerx, whole.centery + logo_room * scale // 2)
    picture.dim(whole)
    picture.spots.append(Spot(whole))
    if menu.cover:
        _draw_logo(picture, menu.title, area)
    picture.surface.fill(theme.BACKDROP, area.inflate(2 * scale, 2 * scale))
    with picture.pane(area, theme.MUTED) as canvas:
        if not menu.cover:
            draw_heading(canvas, menu.title, theme.ACCENT, PADDING + 2)
        if menu.icon is not None:
            canvas.blit(art.likeness(menu.icon), (PADDING, PADDING + 1))
        font.write_lines(canvas, text, theme.TEXT, topleft=(2 * PADDING, text_top))
        y = list_top
        for index in range(first, first + count):
            row = pygame.Rect(PADDING, y, _MENU_WIDTH - 2 * PADDING, pitch)
            _draw_item(canvas, row, menu.items[index], index == menu.selected)
            canvas.spots.append(Spot(row, target=Row(index)))
            y += pitch
        draw_rule(canvas, y + 3)
        if count < len(menu.items):
            left, share = _MENU_WIDTH - PADDING + 1, count * pitch / len(menu.items)
            canvas.fill(theme.BORDER, (left, list_top, 2, count * pitch))
            canvas.fill(theme.TEXT, (left, list_top + first * share, 2, count * share))
        if menu.items:
            note = font.wrap(menu.items[menu.selected].note, room)
            font.write_lines(canvas, note, theme.MUTED, topleft=(2 * PADDING, y + 8))
        draw_hint_rows(canvas, hints, y + 8 + _height(note_lines), centred=True)


def _height(lines: int) -> int:
    return lines * font.LINE_HEIGHT + 4 if lines else 0


def _draw_item(canvas: Canvas, row: pygame.Rect, item: MenuItem, selected: bool) -> None:
    left, y = row.left + _MARK_ROOM, row.centery - 4
    colour = theme.ACCENT if selected else theme.TEXT
    if selected:
        canvas.fill(theme.HIGHLIGHT, row)
        x = row.left + 3
        pygame.draw.polygon(canvas, colour, [(x, y), (x + 3, y + 3), (x, y + 6)])
    if item.icon is not None:
        left = canvas.blit(art.likeness(item.icon), (left, row.centery - art.TILE // 2)).right + 4
    value_colour = colour if selected else theme.MUTED
    font.write(canvas, item.value, value_colour, topright=(row.right - 4, y))
    room = row.right - font.width(item.value) - 8 - left
    font.write(canvas, font.shorten(item.label, room), colour, topleft=(left, y))


def _draw_logo(picture: Picture, title: str, menu: pygame.Rect) -> None:
    scale = picture.layout.scale
    logo = art.enlarged(art.lettering(title, theme.ACCENT), _LOGO_SCALE * scale)
    picture.surface.blit(logo, logo.get_rect(midbottom=(menu.centerx, menu.top - 2 * scale)))


def draw_help(picture: Picture, game: Game, keys: tuple[KeyHint, ...]) -> None:
    """Draw the panel in the middle of the picture."""
    whole, scale = picture.layout.whole, picture.layout.scale
    width = max(_HELP_WIDTHS[0], min(whole.width // scale - 2, _HELP_WIDTHS[1]))
    columns = (width - 4 * PADDING) // _KEY_COLUMN
    rows = -(-len(keys) // columns)
    room = pygame.Rect(2 * PADDING, _KEYS_TOP + rows * _KEY_ROW + PADDING, width - 4 * PADDING, 0)
    room.height = min(
        legend_height(room.width, game), whole.height // scale - room.top - 2 * PADDING
    )
    area = picture.box(width, room.bottom + PADDING)
    area.center = whole.center
    picture.dim(whole)
    picture.spots.append(Spot(whole))
    picture.surface.fill(theme.BACKDROP, area.inflate(2 * scale, 2 * scale))
    with picture.pane(area, theme.MUTED) as canvas:
        draw_heading(canvas, "Help", theme.ACCENT, PADDING + 2)
        aim = font.shorten(game.aim, room.width)
        font.write(canvas, aim, theme.TEXT, midtop=(width // 2, _KEYS_TOP - 19))
        draw_rule(canvas, _KEYS_TOP - PADDING)
        for index, hint in enumerate(keys):
            x = room.left + index // rows * room.width // columns
            draw_hint(canvas, hint, x, _KEYS_TOP + index % rows * _KEY_ROW)
        draw_rule(canvas, room.top - PADDING + 1)
        draw_legend(canvas, room, game)


def draw_banner(picture: Picture, banner: Banner, avoid: tuple[int, int]) -> None:
    """Draw a banner on the map, avoiding the pixel rows from ``avoid[0]`` to ``avoid[1]``."""
    scale, stage = picture.layout.scale, picture.layout.stage
    width = max(4 * _BANNER_PADDING, min(_BANNER_WIDTH, stage.width // scale - _BANNER_PADDING))
    lines = font.wrap(banner.text, width - 2 * _BANNER_PADDING)
    rows = hint_rows(banner.keys, width - _BANNER_PADDING)
    text_top = _BANNER_PADDING + _BANNER_TITLE
    hints_top = text_top + len(lines) * font.LINE_HEIGHT + 2
    area = picture.box(width, hints_top + len(rows) * HINT_ROW + _BANNER_PADDING // 2)
    area.center = stage.center
    if sum(avoid) / 2 >= stage.centery:
        area.bottom = min(area.bottom, avoid[0])
    else:
        area.top = max(area.top, avoid[1])
    area.clamp_ip(stage)

    picture.surface.fill(theme.BACKDROP, area.inflate(2 * scale, 2 * scale))
    colour = banner.tone.value
    with picture.pane(area, colour) as canvas:
        draw_heading(canvas, banner.title, colour, _BANNER_PADDING)
        font.write_lines(canvas, lines, theme.TEXT, midtop=(width // 2, text_top))
        draw_hint_rows(canvas, rows, hints_top + 2, centred=True)
