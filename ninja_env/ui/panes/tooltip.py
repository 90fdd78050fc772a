"""Tooltips, which describe what the mouse is over."""

from __future__ import annotations

from ninja_env.engine import Dungeon, DungeonElement, Enemy, Player, Point, summary_of
from ninja_env.ui.art import font, theme
from ninja_env.ui.panes.canvas import Picture, Tip

_WIDEST = 132
_PADDING = 4
_CLEARANCE = 8


def pace_of(enemy: Enemy) -> str:
    """A word for an enemy's speed, unless it is the usual one."""
    return "" if enemy.speed == 1 else "fast" if enemy.speed > 1 else "slow"


def tip_for(element: DungeonElement) -> Tip:
    """Return a piece's tooltip: its name, its numbers and its description."""
    lines = [element.description()]
    if isinstance(element, Enemy | Player):
        figures = f"Health {element.health}/{element.max_health}, attack {element.attack_power}"
        effects = ", ".join(buff.name for buff in element.buffs)
        lines = [figures, effects.capitalize(), *lines]
    return Tip(element.label().capitalize(), tuple(lines))


def tip_for_kind(specimen: DungeonElement) -> Tip:
    """Return the tooltip for a class of piece. A family's base class shows no numbers."""
    if specimen.covers_subclasses:
        return Tip(specimen.name.capitalize(), (summary_of(type(specimen)),))
    return Tip(specimen.name.capitalize(), tip_for(specimen).lines)


def tip_at(dungeon: Dungeon, point: Point) -> Tip:
    """Return the tooltip for a cell, with only what the player knows of it."""
    kinds, cell = dungeon.kinds, dungeon.grid.cell_at(point)
    mask = dungeon.known.masks[cell]
    if mask & kinds.unknown:
        return Tip("Unknown", (f"The {dungeon.player.name} has not seen this place.",))
    if mask & kinds.remembered:
        tip = tip_for_kind(kinds.stack(mask)[-1]())
        return Tip(f"{tip.title}, as last seen", tip.lines)
    there = [dungeon.get_tile(point), *dungeon.loose_at(cell), dungeon.creature_at(cell)]
    top, *below = [each for each in there[::-1] if each is not None]
    tip = tip_for(top)
    names = [each.label() for each in below if each.bits != kinds.floor]
    names += [name for name in kinds.own_marks if mask & kinds.mark(name)]
    return Tip(tip.title, (*tip.lines, f"On: {', '.join(names)}")) if names else tip


def draw_tooltip(picture: Picture, tip: Tip, mouse: tuple[int, int]) -> None:
    """Show a tip beside the mouse, on whichever side has room."""
    title = font.wrap(tip.title, _WIDEST)
    lines = title + [line for text in tip.lines for line in font.wrap(text, _WIDEST)]
    width = max(map(font.width, lines), default=0) + 2 * _PADDING
    area = picture.box(width, len(lines) * font.LINE_HEIGHT + 2 * _PADDING - 1)
    whole, gap = picture.layout.whole, _CLEARANCE * picture.layout.scale
    area.topleft = (mouse[0] + gap, mouse[1] + gap)
    if area.right > whole.right:
        area.right = mouse[0] - gap
    if area.bottom > whole.bottom:
        area.bottom = mouse[1] - gap
    # A separate `Picture` keeps the tooltip from hiding the spot that it describes.
    with Picture(picture.surface, picture.layout).pane(area.clamp(whole), theme.MUTED) as canvas:
        font.write_lines(canvas, title, theme.ACCENT, topleft=(_PADDING, _PADDING))
        top = _PADDING + len(title) * font.LINE_HEIGHT
        font.write_lines(canvas, lines[len(title) :], theme.TEXT, topleft=(_PADDING, top))
