"""The legend, which explains the picture of each of the game's classes of piece."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import or_

import pygame

from ninja_env.engine import DungeonElement, Enemy, FloorTile, Game, Player, WallTile
from ninja_env.ui.art import font, theme
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.panes.canvas import Canvas, Spot
from ninja_env.ui.panes.tooltip import pace_of, tip_for_kind

_ROW = TILE + 2
_NAME_LEFT = TILE + 4
_TEXT_TOP = 5
_COLUMN = 66
_MOST_WITH_FIGURES = 16  # A longer legend shows health and attack only in tooltips.


def draw_legend(canvas: Canvas, room: pygame.Rect, game: Game, *, whole: bool = True) -> None:
    """List the enemies with their health, attack and speed, then the other pieces that fit.

    Unless ``whole`` is true, a long legend lists only the pieces in sight.
    """
    for kind, area in _places(room.width, game, whole):
        if area.bottom <= room.height:
            _draw_entry(canvas, game.specimen(kind), area.move(room.topleft))


def legend_height(width: int, game: Game) -> int:
    """Return the height of the whole legend."""
    return max((area.bottom for _, area in _places(width, game, True)), default=0)


def _places(
    room: int, game: Game, whole: bool
) -> Iterator[tuple[type[DungeonElement], pygame.Rect]]:
    kinds = [kind for kind in game.dungeon.kinds.classes if _needs_a_name(kind)]
    kinds.sort(key=lambda kind: not issubclass(kind, Enemy))
    with_figures = len(kinds) <= _MOST_WITH_FIGURES
    if not (whole or with_figures):
        dungeon = game.dungeon
        there = (*dungeon.creatures, *dungeon.loose, *dungeon.tiles.values())
        seen = reduce(or_, (each.bits for each in there if dungeon.in_sight(each)), 0)
        kinds = [kind for kind in kinds if dungeon.kinds.bit(kind) & seen]
    x = y = 0
    for kind in kinds:
        width = 2 * _COLUMN - 4 if with_figures and issubclass(kind, Enemy) else _COLUMN - 4
        if x + width > room:
            x, y = 0, y + _ROW
        yield kind, pygame.Rect(x, y, width, TILE)
        x += width + 4


def _needs_a_name(kind: type[DungeonElement]) -> bool:
    return kind not in (WallTile, FloorTile) and not issubclass(kind, Player)


def _draw_entry(canvas: Canvas, specimen: DungeonElement, area: pygame.Rect) -> None:
    canvas.fill(theme.HIGHLIGHT, (area.topleft, (TILE, TILE)))
    canvas.blit(art.portrait(type(specimen)), area)
    canvas.spots.append(Spot(area, tip_for_kind(specimen)))
    name, y = font.shorten(specimen.name, _COLUMN - _NAME_LEFT - 2), area.top + _TEXT_TOP
    font.write(canvas, name, theme.TEXT, topleft=(area.left + _NAME_LEFT, y))
    if isinstance(specimen, Enemy) and area.width > _COLUMN:
        x = area.left + _COLUMN
        for icon, figure in (("heart", specimen.max_health), ("sword", specimen.attack_power)):
            drawn = canvas.blit(art.sprite(icon), (x, y))
            x = font.write(canvas, str(figure), theme.MUTED, topleft=(drawn.right + 2, y)).right + 3
        font.write(canvas, pace_of(specimen), theme.MUTED, topleft=(x + 1, y))
