"""What explains the pieces: the legend, and the tooltip for whatever the mouse is over."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any

import pygame

from ninja_env import engine
from ninja_env.engine import Dungeon, DungeonElement, Enemy, FloorTile, Game, Player, TrapTile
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


def tip_for(element: DungeonElement) -> Tip:
    """Return a piece's tooltip: its name, its numbers and its description."""
    lines = [element.description()]
    if isinstance(element, Enemy | Player):
        figures = f"Health {element.health}/{element.max_health}, attack {element.attack_power}"
        lines = [figures, ", ".join(buff.name for buff in element.buffs).capitalize(), *lines]
    return Tip(element.label().capitalize(), tuple(lines))


def _tip_for_kind(specimen: DungeonElement, remark: str = "") -> Tip:
    """Return the tooltip for a class of piece. A family's base class shows no numbers."""
    is_family = specimen.covers_subclasses
    lines = (engine.summary_of(type(specimen)),) if is_family else tip_for(specimen).lines
    return Tip(specimen.name.capitalize() + remark, lines)


def tip_at(dungeon: Dungeon, point: engine.Point) -> Tip:
    """Return the tooltip for a cell, with only what the player knows of it."""
    kinds, cell = dungeon.kinds, dungeon.grid.cell_at(point)
    mask = dungeon.known.masks[cell]
    if mask & kinds.unknown:
        return Tip("Unknown", (f"The {dungeon.player.name} has not seen this place.",))
    if mask & kinds.remembered:
        return _tip_for_kind(kinds.stack(mask)[-1](), ", as last seen")
    there = [dungeon.get_tile(point), *dungeon.loose_at(cell), dungeon.creature_at(cell)]
    top, *below = [each for each in there[::-1] if each is not None]
    tip = tip_for(top)
    names = [each.label() for each in below if each.bits != kinds.floor]
    names += [name for name in kinds.own_marks if mask & kinds.mark(name)]
    return Tip(tip.title, (*tip.lines, f"On: {', '.join(names)}")) if names else tip


def draw_tooltip(picture: Picture, tip: Tip, mouse: tuple[int, int]) -> None:
    """Show a tip beside the mouse, on whichever side has room."""
    title = font.wrap(tip.title, _WIDEST)
    lines = [line for text in tip.lines for line in font.wrap(text, _WIDEST)]
    width = max(map(font.width, title + lines), default=0) + 2 * _PADDING
    top = _PADDING + len(title) * font.LINE_HEIGHT
    whole, gap = picture.layout.whole, _CLEARANCE * picture.layout.scale
    height = top + len(lines) * font.LINE_HEIGHT + _PADDING - 1
    area = picture.box(width, height, topleft=(mouse[0] + gap, mouse[1] + gap))
    if area.right > whole.right:
        area.right = mouse[0] - gap
    if area.bottom > whole.bottom:
        area.bottom = mouse[1] - gap
    # A separate `Picture` keeps the tooltip from hiding the spot that it describes.
    with Picture(picture.surface, picture.layout).pane(area.clamp(whole), theme.MUTED) as canvas:
        canvas.write_lines(title, theme.ACCENT, topleft=(_PADDING, _PADDING))
        canvas.write_lines(lines, theme.TEXT, topleft=(_PADDING, top))


class Legend:
    """A table of a game's enemies and then its other pieces, each with its figures."""

    def __init__(self, game: Game, width: int) -> None:
        self._game = game
        named = [x for x in game.dungeon.kinds.classes if x not in (engine.WallTile, FloorTile)]
        self.kinds = [kind for kind in named if not issubclass(kind, Player)]
        self.kinds.sort(key=lambda kind: not issubclass(kind, Enemy))
        self._has_figures = len(self.kinds) <= _MOST_WITH_FIGURES
        least_width, self._row = _ENTRY_WITH_FIGURES if self._has_figures else _PLAIN_ENTRY
        self._columns = max(2, width // least_width)
        self._pitch = (width + 4) // self._columns

    @property
    def height(self) -> int:
        return max((row * self._row + TILE for row, *_ in self._places(self.kinds)), default=0)

    def draw(self, canvas: Canvas, room: pygame.Rect, sight: Sight | None = None) -> None:
        """Draw as much as fits. With a ``sight``, one that is too long lists only what is in it."""
        kinds, dungeon, pitch = self.kinds, self._game.dungeon, self._pitch
        rows = (room.height - TILE) // _PLAIN_ENTRY[1] + 1
        if sight is not None and any(row >= rows for row, *_ in self._places(kinds)):
            there = (*dungeon.creatures, *dungeon.loose, *dungeon.tiles.values())
            seen = reduce(or_, (each.bits for each in there if sight.shows(each)), 0)
            kinds = [kind for kind in kinds if dungeon.kinds.bit(kind) & seen]
            kinds.sort(key=lambda kind: issubclass(kind, FloorTile))  # Items come before doors.
        places = [place for place in self._places(kinds) if place[0] < rows]
        height = min(self._row, (room.height - TILE) // max([1, *(row for row, *_ in places)]))
        for kind, (row, column, span) in zip(kinds, places, strict=False):
            area = pygame.Rect(column * pitch, row * height, span * pitch - 1, TILE)
            self._draw_entry(canvas, self._game.specimen(kind), area.move(room.topleft))

    def _places(self, kinds: list[type[DungeonElement]]) -> Iterator[tuple[int, int, int]]:
        """Yield each entry's row and column, and how many columns its name needs."""
        row = column = 0
        for kind in kinds:
            span = (_NAME_LEFT + font.width(kind.name)) // max(1, self._pitch) + 1
            if column and column + span > self._columns:
                row, column = row + 1, 0
            yield row, column, min(span, self._columns)
            column += span

    def _draw_entry(self, canvas: Canvas, specimen: DungeonElement, area: pygame.Rect) -> None:
        canvas.fill(theme.HIGHLIGHT, (area.topleft, (TILE, TILE)))
        canvas.blit(art.portrait(type(specimen)), area)
        canvas.spots.append(Spot(area, _tip_for_kind(specimen)))
        figures = _figures(specimen) if self._has_figures else []
        x = area.left + _NAME_LEFT
        y = area.top + (0 if figures else (TILE - font.CAP_HEIGHT + 1) // 2)
        end = canvas.write(font.shorten(specimen.name, area.right - x), topleft=(x, y)).right
        if figures and isinstance(specimen, Enemy) and specimen.speed != 1:
            pace = "fast" if specimen.speed > 1 else "slow"
            if end + 3 + font.width(pace) <= area.right:
                canvas.write(pace, theme.MUTED, topleft=(end + 3, y))
        for icon, number, word in figures:
            drawn = canvas.blit(art.sprite(icon), (x, y + _LINE))
            x = canvas.write(number, theme.MUTED, topleft=(drawn.right + 2, drawn.top)).right + 3
            if area.width >= _ENTRY_WITH_FIGURES[0]:
                canvas.write(word, theme.MUTED, topleft=(x, drawn.top))


def _figures(specimen: DungeonElement) -> list[tuple[str, str, str]]:
    """Return an icon, a number and a word for each thing that a piece has or does."""
    kind: Any = type(specimen)
    if isinstance(specimen, Enemy):
        return [("heart", str(specimen.max_health), ""), ("sword", str(specimen.attack_power), "")]
    if isinstance(specimen, TrapTile) and kind.update is TrapTile.update and specimen.damage:
        return [("heart", f"-{specimen.damage}", "health")]
    # What a class says of its own ``apply`` is untrue of a subclass that overrides that.
    claims = [vars(base) for base in kind.__mro__ if vars(base).keys() & {"apply", "legend_gain"}]
    if not (gain := claims and claims[0].get("legend_gain")):
        return []
    match gain:
        case [str(icon), str(name), str(word)] if art.has_icon(icon) and hasattr(kind, name):
            return [(icon, f"{getattr(specimen, name):+}", word)]
    raise engine.SettingError(f"{kind.__name__}.legend_gain={gain!r}: give icon, attribute, word.")
