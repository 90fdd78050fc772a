"""The minimap, and the compass beside it."""

from __future__ import annotations

import numpy as np
import pygame

from ninja_env.engine import Dungeon, ExitTile
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art import theme
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.terrain import known_masks
from ninja_env.ui.panes.canvas import PADDING, Canvas, Spot, Tip

SIDE = 62

_UNKNOWN, _WALL, _FLOOR, _VISITED = range(4)
_COLOURS = np.array([theme.BACKDROP, (48, 52, 80), (118, 108, 102), (176, 162, 138)], np.uint8)
_DIAL_RADIUS = 15


def draw_minimap(canvas: Canvas, top: int, sight: Sight, shown: pygame.Rect) -> None:
    """Draw the known map, or the nearby part of a large one, with a frame round ``shown``."""
    dungeon, window = sight.dungeon, sight.window
    area = canvas.fill(theme.BACKDROP, (PADDING, top, SIDE, SIDE))
    canvas.spots.append(Spot(area, _tip(dungeon)))
    whole, kinds = pygame.Rect(0, 0, dungeon.width, dungeon.height), dungeon.kinds
    region = pygame.Rect(0, 0, SIDE, SIDE)
    region.center = dungeon.player.position
    region = window.clip(region) if window else region.clamp(whole).clip(whole)
    masks = known_masks(dungeon, region, window)
    marks = [masks & bits != 0 for bits in (kinds.unknown, kinds.solid, kinds.trail)]
    colours = _COLOURS[np.select(marks, [_UNKNOWN, _WALL, _VISITED], _FLOOR)]
    dot = SIDE // max(region.size)
    small = pygame.transform.scale_by(pygame.surfarray.make_surface(colours.swapaxes(0, 1)), dot)
    corner = canvas.put(small, center=area.center)

    def at(x: int, y: int) -> pygame.Rect:
        left, top = corner.left + (x - region.left) * dot, corner.top + (y - region.top) * dot
        return pygame.Rect(left + (dot - 1) // 2, top + (dot - 1) // 2, 1, 1)

    canvas.set_clip(area)
    if window is None and not shown.contains(whole):
        frame = at(*shown.topleft).union(at(shown.right - 1, shown.bottom - 1))
        pygame.draw.rect(canvas, theme.MUTED, frame, 1)
    for y, x in np.argwhere(masks & kinds.bits_of(ExitTile)).tolist():
        middle = at(x + region.left, y + region.top)
        canvas.fill(art.INK, middle.inflate(6, 6))
        pygame.draw.rect(canvas, theme.ACCENT, middle.inflate(4, 4), 1)
    middle = at(*dungeon.player.position)
    for colour, long, wide in ((art.INK, 6, 2), (theme.TEXT, 4, 0)):
        canvas.fill(colour, middle.inflate(long, wide))
        canvas.fill(colour, middle.inflate(wide, long))
    canvas.set_clip(None)
    _draw_compass(canvas, pygame.Rect(area.topright, (canvas.right - area.right, SIDE)), sight)


def _tip(dungeon: Dungeon) -> Tip:
    lines = ["The cross is you."]
    exits = (kind.name for kind in dungeon.kinds.classes if issubclass(kind, ExitTile))
    if name := next(exits, None):
        lines.append(f"The square is the {name}.")
    if dungeon.kinds.trail:
        lines.append("Your trail is lighter.")
    return Tip("Minimap", tuple(lines))


def _draw_compass(canvas: Canvas, area: pygame.Rect, sight: Sight) -> None:
    goal, player = sight.status.goal, sight.dungeon.player
    centre = pygame.Vector2(area.centerx + 2, area.top + _DIAL_RADIUS + 3)
    pygame.draw.circle(canvas, theme.BACKDROP, centre, _DIAL_RADIUS)
    pygame.draw.circle(canvas, theme.BORDER, centre, _DIAL_RADIUS + 1, 2)
    if goal is None:
        canvas.write("?", theme.MUTED, center=centre + (0, 1))  # noqa: RUF005
        lines = ["No compass"]
    else:
        east, south = int(goal.x - player.x), int(goal.y - player.y)
        gaps = [(east, "right", "left"), (south, "down", "up")]
        lines = [f"{abs(gap)} {more if gap > 0 else less}" for gap, more, less in gaps if gap]
        if lines:
            way = pygame.Vector2(east, south).normalize()
            tip, tail, side = centre + way * (_DIAL_RADIUS - 3), centre - way * 4, way.rotate(90)
            points = [tip, centre - way * 8 + side * 6, tail, centre - way * 8 - side * 6]
            pygame.draw.polygon(canvas, theme.ACCENT, points)
        text = f"It points at the {goal.name}, through walls."
        canvas.spots.append(Spot(area, Tip("Compass", (text,))))
    canvas.write_lines(lines, theme.MUTED, midtop=(centre.x, area.top + 2 * _DIAL_RADIUS + 10))
