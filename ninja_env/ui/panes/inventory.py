"""The sidebar's rows of slots."""

from __future__ import annotations

import pygame

from ninja_env.engine import Slot
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art import theme
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.inputs import Pocket
from ninja_env.ui.panes.canvas import PADDING, Canvas, Spot, Tip
from ninja_env.ui.panes.tooltip import tip_for

_GAP = 3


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
    return top + -(-len(slots) // across) * TILE + _GAP
