"""What explains the pieces: the legend, and the tooltip for whatever the mouse is over."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any

import pygame

from ninja_env.engine import (
    Dungeon,
    DungeonElement,
    Enemy,
    FloorTile,
    Game,
    Player,
    Point,
    SettingError,
    TrapTile,
    WallTile,
    summary_of,
)
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.panes.canvas import Canvas, Picture, Spot, Tip

_WIDEST = 132
_PADDING = 4
_CLEARANCE = 8

_NAME_LEFT = TILE + 2
_LINE = 9
# The least width and the usual height of an entry.
_PLAIN_ENTRY = (64, TILE + 2)
_ENTRY_WITH_FIGURES = (88, TILE + 6)
_MOST_WITH_FIGURES = 16  # A longer legend shows its figures only in tooltips.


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


def draw_legend(canvas: Canvas, room: pygame.Rect, game: Game, sight: Sight | None = None) -> None:
    """List the enemies, then the other pieces, each with its figures, as far as they fit.

    With a ``sight``, a legend that does not fit lists only the pieces in it.
    """
    kinds = _kinds(game)
    with_figures = len(kinds) <= _MOST_WITH_FIGURES
    columns, height = _grid(room.width, kinds)
    rows = (room.height - TILE) // _PLAIN_ENTRY[1] + 1
    pitch = (room.width + 4) // columns
    if sight is not None and any(row >= rows for row, *_ in _places(kinds, columns, pitch)):
        dungeon = game.dungeon
        there = (*dungeon.creatures, *dungeon.loose, *dungeon.tiles.values())
        seen = reduce(or_, (each.bits for each in there if sight.shows(each)), 0)
        kinds = [kind for kind in kinds if dungeon.kinds.bit(kind) & seen]
        kinds.sort(key=lambda kind: issubclass(kind, FloorTile))  # Items before doors and grass.
    places = [place for place in _places(kinds, columns, pitch) if place[0] < rows]
    height = min(height, (room.height - TILE) // max([1, *(row for row, *_ in places)]))
    for kind, (row, column, span) in zip(kinds, places, strict=False):
        area = pygame.Rect(
            room.left + column * pitch, room.top + row * height, span * pitch - 1, TILE
        )
        _draw_entry(canvas, game.specimen(kind), area, with_figures)


def legend_height(width: int, game: Game) -> int:
    """Return the height of the whole legend."""
    kinds = _kinds(game)
    columns, height = _grid(width, kinds)
    places = _places(kinds, columns, (width + 4) // columns)
    return max((row * height + TILE for row, *_ in places), default=0)


def _places(
    kinds: list[type[DungeonElement]], columns: int, pitch: int
) -> Iterator[tuple[int, int, int]]:
    """Yield each entry's row and column, and how many columns its name needs."""
    row = column = 0
    for kind in kinds:
        span = min(columns, (_NAME_LEFT + font.width(kind.name)) // max(1, pitch) + 1)
        if column + span > columns:
            row, column = row + 1, 0
        yield row, column, span
        column += span


def _kinds(game: Game) -> list[type[DungeonElement]]:
    kinds = [kind for kind in game.dungeon.kinds.classes if _needs_a_name(kind)]
    return sorted(kinds, key=lambda kind: not issubclass(kind, Enemy))


def _grid(room: int, kinds: list[type[DungeonElement]]) -> tuple[int, int]:
    """Return the number of columns, and the height of a row."""
    width, height = _ENTRY_WITH_FIGURES if len(kinds) <= _MOST_WITH_FIGURES else _PLAIN_ENTRY
    return max(2, room // width), height


def _needs_a_name(kind: type[DungeonElement]) -> bool:
    return kind not in (WallTile, FloorTile) and not issubclass(kind, Player)


def _figures(specimen: DungeonElement) -> list[tuple[str, str, str]]:
    """Return an icon, a number and a word for each thing that a piece has or does."""
    kind: Any = type(specimen)
    if isinstance(specimen, Enemy):
        return [("heart", str(specimen.max_health), ""), ("sword", str(specimen.attack_power), "")]
    if isinstance(specimen, TrapTile) and kind.update is TrapTile.update and specimen.damage:
        return [("heart", f"-{specimen.damage}", "health")]
    # What a class says of its own ``apply`` is untrue of a subclass that overrides that.
    claims = [vars(base) for base in kind.__mro__ if vars(base).keys() & {"apply", "legend_gain"}]
    if claims and (gain := claims[0].get("legend_gain")):
        match gain:
            case [str(icon), str(name), str(word)] if art.has_icon(icon) and hasattr(kind, name):
                return [(icon, f"{getattr(specimen, name):+}", word)]
        raise SettingError(f"{kind.__name__}.legend_gain={gain!r}: give icon, attribute, word.")
    return []


def _draw_entry(
    canvas: Canvas, specimen: DungeonElement, area: pygame.Rect, with_figures: bool
) -> None:
    canvas.fill(theme.HIGHLIGHT, (area.topleft, (TILE, TILE)))
    canvas.blit(art.portrait(type(specimen)), area)
    canvas.spots.append(Spot(area, tip_for_kind(specimen)))
    figures = _figures(specimen) if with_figures else []
    x, y = area.left + _NAME_LEFT, area.top + (0 if figures else (TILE - font.CAP_HEIGHT + 1) // 2)
    name = font.shorten(specimen.name, area.right - x)
    end = font.write(canvas, name, theme.TEXT, topleft=(x, y)).right
    pace = pace_of(specimen) if figures and isinstance(specimen, Enemy) else ""
    if end + 3 + font.width(pace) <= area.right:
        font.write(canvas, pace, theme.MUTED, topleft=(end + 3, y))
    for icon, number, word in figures:
        drawn = canvas.blit(art.sprite(icon), (x, y + _LINE))
        x = font.write(canvas, number, theme.MUTED, topleft=(drawn.right + 2, drawn.top)).right + 3
        if area.width >= _ENTRY_WITH_FIGURES[0]:
            font.write(canvas, word, theme.MUTED, topleft=(x, drawn.top))
