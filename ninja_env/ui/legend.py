"""What the pictures on the map mean, read from the game's own table of kinds."""

from __future__ import annotations

import pygame

from ninja_env.engine import DungeonElement, Enemy, FloorTile, Game, Player, WallTile
from ninja_env.ui import art, font, theme
from ninja_env.ui.art import TILE
from ninja_env.ui.map_view import shows_resting

_ROW = TILE + 2
_NAME_LEFT = TILE + 4
_TEXT_TOP = 5
_COLUMN = 68


def draw_legend(canvas: pygame.Surface, room: pygame.Rect, game: Game) -> None:
    """List the enemies with their figures, then the rest in two columns, as far as they fit."""
    kinds = game.dungeon.kinds.classes
    enemies = [kind for kind in kinds if issubclass(kind, Enemy)]
    others = [(art.portrait(kind), kind.name) for kind in kinds if _needs_a_name(kind)]
    if shows_resting(game) and any(kind.speed < 1 for kind in enemies):
        others.append((art.mark("resting"), "resting"))

    tops = range(room.top, room.bottom - TILE + 1, _ROW)
    for kind, y in zip(enemies, tops, strict=False):
        _draw_entry(canvas, art.portrait(kind), kind.name, room.left, y)
        _draw_figures(canvas, kind, room.left + _COLUMN, y + _TEXT_TOP)
    places = [(x, y) for y in tops[len(enemies) :] for x in (room.left, room.left + _COLUMN)]
    for (picture, name), (x, y) in zip(others, places, strict=False):
        _draw_entry(canvas, picture, name, x, y)


def _needs_a_name(kind: type[DungeonElement]) -> bool:
    return kind not in (WallTile, FloorTile) and not issubclass(kind, Enemy | Player)


def _draw_entry(canvas: pygame.Surface, picture: pygame.Surface, name: str, x: int, y: int) -> None:
    swatch = canvas.fill(theme.BORDER, (x, y, TILE, TILE))
    canvas.blit(picture, picture.get_rect(center=swatch.center))
    name = font.shorten(name, _COLUMN - _NAME_LEFT - 4)
    font.write(canvas, name, theme.TEXT, topleft=(x + _NAME_LEFT, y + _TEXT_TOP))


def _draw_figures(canvas: pygame.Surface, kind: type[Enemy], x: int, y: int) -> None:
    for icon, figure in (("heart", kind.base_health), ("sword", kind.base_attack)):
        drawn = canvas.blit(art.sprite(icon), (x, y))
        x = font.write(canvas, str(figure), theme.MUTED, topleft=(drawn.right + 2, y)).right + 4
    if kind.speed != 1:
        font.write(canvas, "fast" if kind.speed > 1 else "slow", theme.MUTED, topleft=(x + 1, y))
