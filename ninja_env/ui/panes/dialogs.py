"""The boxes over the game: a menu, which may also take the whole window, the help and a banner."""

from __future__ import annotations

import pygame

from ninja_env.engine import Game
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.inputs import Row
from ninja_env.ui.data.overlay import Banner, KeyHint, Menu, MenuItem
from ninja_env.ui.panes.canvas import HINT_ROW, PADDING, Canvas, Picture, Spot, hint_rows
from ninja_env.ui.panes.legend import Legend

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
_KEY_ROW = HINT_ROW - 2

_BANNER_WIDTH = 208
_BANNER_PADDING = 9
_BANNER_TITLE = 21


def draw_menu(picture: Picture, menu: Menu) -> None:
    """Draw a menu in the middle of the picture. A list that is too long scrolls."""
    whole, scale = picture.layout.whole, picture.layout.scale
    room = _MENU_WIDTH - 4 * PADDING
    text, hints = font.wrap(menu.text, room), hint_rows(menu.keys, room)
    notes = [font.wrap(item.note, room) for item in menu.items]
    note_room = max(map(_height, notes), default=0)
    pitch = _ICON_ROW if any(item.icon for item in menu.items) else _PLAIN_ROW
    text_top, logo_room = (PADDING, _LOGO_ROOM) if menu.cover else (_TITLE_HEIGHT, 0)
    top = text_top + _height(text)
    around = top + note_room + len(hints) * HINT_ROW + 2 * PADDING
    space = whole.height // scale - around - logo_room - 2 * PADDING
    count = min(len(menu.items), max(1, space // pitch))
    if count and whole.height > whole.width:  # As on a phone, where a finger must hit the row
        pitch = max(pitch, min(space // count, _FINGER_ROW // scale))
    centre = menu.selected if menu.centre is None else menu.centre
    first = min(max(0, centre - count // 2), len(menu.items) - count)

    area = picture.box(_MENU_WIDTH, around + count * pitch, center=whole.center)
    area.top += logo_room * scale // 2
    if menu.cover:
        logo = art.enlarged(art.lettering(menu.title, theme.ACCENT), _LOGO_SCALE * scale)
        picture.surface.blit(logo, logo.get_rect(midbottom=(area.centerx, area.top - 2 * scale)))
    with picture.dialog(area) as canvas:
        if not menu.cover:
            canvas.heading(menu.title)
        if menu.icon is not None:
            canvas.blit(art.likeness(menu.icon), (PADDING, PADDING + 1))
        canvas.write_lines(text, theme.TEXT, topleft=(2 * PADDING, text_top))
        for index in range(first, first + count):
            row = canvas.row(top + (index - first) * pitch, pitch)
            _draw_item(canvas, row, menu.items[index], index == menu.selected)
            canvas.spots.append(Spot(row, target=Row(index)))
        bottom = top + count * pitch
        canvas.rule(bottom + 3)
        if count < len(menu.items):
            share = count * pitch / len(menu.items)
            canvas.fill(theme.BORDER, (canvas.right + 1, top, 2, count * pitch))
            canvas.fill(theme.TEXT, (canvas.right + 1, top + first * share, 2, count * share))
        if notes:
            canvas.write_lines(notes[menu.selected], theme.MUTED, topleft=(2 * PADDING, bottom + 8))
        canvas.hints(hints, bottom + 8 + note_room, centred=True)


def _height(lines: list[str]) -> int:
    return len(lines) * font.LINE_HEIGHT + 4 if lines else 0


def _draw_item(canvas: Canvas, row: pygame.Rect, item: MenuItem, selected: bool) -> None:
    left, y = row.left + _MARK_ROOM, row.centery - 4
    colour, value_colour = (theme.ACCENT, theme.ACCENT) if selected else (theme.TEXT, theme.MUTED)
    if selected:
        canvas.fill(theme.HIGHLIGHT, row)
        canvas.pointer(row.left + 3, y)
    if item.icon is not None:
        left = canvas.put(art.likeness(item.icon), midleft=(left, row.centery)).right + 4
    canvas.write(item.value, value_colour, topright=(row.right - 4, y))
    room = row.right - font.width(item.value) - 8 - left
    canvas.write(font.shorten(item.label, room), colour, topleft=(left, y))


def draw_help(picture: Picture, game: Game, keys: tuple[KeyHint, ...]) -> None:
    """Draw the aim, the keys and the legend in the middle of the picture."""
    whole, scale = picture.layout.whole, picture.layout.scale
    width = max(_HELP_WIDTHS[0], min(whole.width // scale - 2, _HELP_WIDTHS[1]))
    columns = (width - 4 * PADDING) // _KEY_COLUMN
    rows = -(-len(keys) // columns)
    room = pygame.Rect(2 * PADDING, _KEYS_TOP + rows * _KEY_ROW + PADDING, width - 4 * PADDING, 0)
    legend = Legend(game, room.width)
    room.height = min(legend.height, whole.height // scale - room.top - 2 * PADDING)
    with picture.dialog(picture.box(width, room.bottom + PADDING, center=whole.center)) as canvas:
        canvas.heading("Help")
        canvas.write(font.shorten(game.aim, room.width), midtop=(width // 2, _KEYS_TOP - 19))
        canvas.rule(_KEYS_TOP - PADDING)
        for index, hint in enumerate(keys):
            x = room.left + index // rows * room.width // columns
            canvas.hint(hint, x, _KEYS_TOP + index % rows * _KEY_ROW)
        canvas.rule(room.top - PADDING + 1)
        legend.draw(canvas, room)


def draw_banner(picture: Picture, banner: Banner, avoid: pygame.Rect) -> None:
    """Draw a banner on the map, above or below the rectangle to ``avoid``."""
    scale, stage = picture.layout.scale, picture.layout.stage
    width = max(4 * _BANNER_PADDING, min(_BANNER_WIDTH, stage.width // scale - _BANNER_PADDING))
    lines = font.wrap(banner.text, width - 2 * _BANNER_PADDING)
    rows = hint_rows(banner.keys, width - _BANNER_PADDING)
    text_top = _BANNER_PADDING + _BANNER_TITLE
    hints_top = text_top + len(lines) * font.LINE_HEIGHT + 2
    height = hints_top + len(rows) * HINT_ROW + _BANNER_PADDING // 2
    area = picture.box(width, height, center=stage.center)
    if avoid.centery >= stage.centery:
        area.bottom = min(area.bottom, avoid.top)
    else:
        area.top = max(area.top, avoid.bottom)
    with picture.dialog(area.clamp(stage), banner.tone.value) as canvas:
        canvas.heading(banner.title, banner.tone.value, _BANNER_PADDING)
        canvas.write_lines(lines, theme.TEXT, midtop=(width // 2, text_top))
        canvas.hints(rows, hints_top + 2, centred=True)
