"""A banner over the map."""

from __future__ import annotations

import pygame

from ninja_env.ui import font, theme
from ninja_env.ui.layout import Layout
from ninja_env.ui.overlay import Banner
from ninja_env.ui.panes import KEYCAP_HEIGHT, draw_hint, hint_rows, hint_width, pane

_WIDTH = 208
_PADDING = 9
_TITLE_SCALE = 2
_TITLE_HEIGHT = 21
_HINT_GAP = 10
_HINT_ROW = KEYCAP_HEIGHT + 3
_DIMMED = (150, 146, 170)


def draw_banner(surface: pygame.Surface, layout: Layout, banner: Banner, avoid_y: float) -> None:
    """Dim the map and put the banner on it, clear of the height ``avoid_y`` if there is room."""
    scale, stage = layout.scale, layout.stage
    width = max(4 * _PADDING, min(_WIDTH, stage.width // scale - _PADDING))
    lines = font.wrap(banner.text, width - 2 * _PADDING)
    rows = hint_rows(banner.keys, width - _PADDING, _HINT_GAP)
    hints_top = _PADDING + _TITLE_HEIGHT + len(lines) * font.LINE_HEIGHT + 2
    height = hints_top + len(rows) * _HINT_ROW + _PADDING // 2

    area = pygame.Rect(0, 0, width * scale, height * scale)
    area.center = stage.center
    clearance = layout.cell * 1.5
    if avoid_y > stage.centery:
        area.bottom = min(area.bottom, int(avoid_y - clearance))
    else:
        area.top = max(area.top, int(avoid_y + clearance))
    area.clamp_ip(stage)

    surface.fill(_DIMMED, layout.map, special_flags=pygame.BLEND_RGB_MULT)
    surface.fill(theme.BACKDROP, area.inflate(2 * scale, 2 * scale))
    colour = theme.TONES[banner.tone]
    with pane(surface, area, scale, colour) as canvas:
        title = pygame.transform.scale_by(font.render(banner.title, colour), _TITLE_SCALE)
        canvas.blit(title, title.get_rect(midtop=(width // 2, _PADDING)))
        for index, line in enumerate(lines):
            y = _PADDING + _TITLE_HEIGHT + index * font.LINE_HEIGHT
            font.write(canvas, line, theme.TEXT, midtop=(width // 2, y))
        for index, row in enumerate(rows):
            x = (width + _HINT_GAP - sum(hint_width(hint) + _HINT_GAP for hint in row)) // 2
            for hint in row:
                draw_hint(canvas, hint, x, hints_top + 2 + index * _HINT_ROW)
                x += hint_width(hint) + _HINT_GAP
