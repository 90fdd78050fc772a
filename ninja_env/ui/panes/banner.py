"""A banner over the map."""

from __future__ import annotations

from ninja_env.ui.art import font, theme
from ninja_env.ui.data.overlay import Banner
from ninja_env.ui.panes.canvas import HINT_ROW, Picture, draw_heading, draw_hint_rows, hint_rows

_WIDTH = 208
_PADDING = 9
_TITLE_HEIGHT = 21


def draw_banner(picture: Picture, banner: Banner, avoid: tuple[int, int]) -> None:
    """Draw a banner on the map, avoiding the pixel rows from ``avoid[0]`` to ``avoid[1]``."""
    scale, stage = picture.layout.scale, picture.layout.stage
    width = max(4 * _PADDING, min(_WIDTH, stage.width // scale - _PADDING))
    lines = font.wrap_lines(banner.text, width - 2 * _PADDING)
    rows = hint_rows(banner.keys, width - _PADDING)
    hints_top = _PADDING + _TITLE_HEIGHT + len(lines) * font.LINE_HEIGHT + 2
    area = picture.box(width, hints_top + len(rows) * HINT_ROW + _PADDING // 2)
    area.center = stage.center
    if sum(avoid) / 2 >= stage.centery:
        area.bottom = min(area.bottom, avoid[0])
    else:
        area.top = max(area.top, avoid[1])
    area.clamp_ip(stage)

    picture.surface.fill(theme.BACKDROP, area.inflate(2 * scale, 2 * scale))
    colour = theme.TONES[banner.tone]
    with picture.pane(area, colour) as canvas:
        draw_heading(canvas, banner.title, colour, _PADDING)
        for index, line in enumerate(lines):
            y = _PADDING + _TITLE_HEIGHT + index * font.LINE_HEIGHT
            font.write(canvas, line, theme.TEXT, midtop=(width // 2, y))
        draw_hint_rows(canvas, rows, hints_top + 2, centred=True)
