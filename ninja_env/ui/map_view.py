"""The map: its terrain, and everything that lies or stands on it."""

from __future__ import annotations

from functools import lru_cache

import pygame

from ninja_env.engine import LEFT, Creature, DungeonElement, Enemy, ExitTile, Game
from ninja_env.ui import art, theme
from ninja_env.ui.art import TILE
from ninja_env.ui.layout import Layout
from ninja_env.ui.terrain import SMALLEST_DRAWN_CELL, Terrain

_BAR = pygame.Rect(1, 12, 14, 4)
_RESTING_AT = (10, 0)
_RING_RADIUS = 9


class MapView:
    """Draws a whole dungeon at any cell size."""

    def __init__(self) -> None:
        self._terrain = Terrain()

    def draw(self, surface: pygame.Surface, layout: Layout, game: Game) -> None:
        """Fill the layout's map area."""
        cell = max(1, int(layout.cell))
        picture = self._terrain.picture(game.dungeon, cell).copy()
        _draw_elements(picture, game, cell)
        if picture.size != layout.map.size:
            picture = pygame.transform.scale(picture, layout.map.size)
        if cell < TILE:
            _ring_landmarks(picture, game, layout.cell)
        surface.blit(picture, layout.map)


def shows_resting(game: Game) -> bool:
    """On a timer every enemy sits out most steps, so the mark would only flicker."""
    return game.tick_ms is None


def _draw_elements(picture: pygame.Surface, game: Game, cell: int) -> None:
    dungeon = game.dungeon
    player = dungeon.player

    def put(element: DungeonElement, look: pygame.Surface) -> None:
        x, y = element.position
        picture.blit(_resized(look, cell), (x * cell, y * cell))

    for element in dungeon.loose:
        put(element, art.portrait(type(element)))
    if not player.alive:
        put(player, art.figure("fallen"))
    mark_resting = shows_resting(game) and not game.over
    for creature in dungeon.creatures:
        look = art.portrait(type(creature))
        if isinstance(creature, Enemy):
            resting = mark_resting and creature.resting
            put(creature, _posed(look, _faces_left(creature), _bar_length(creature), resting))
        else:
            put(creature, _posed(look, _faces_left(creature), None, False))


def _faces_left(creature: Creature) -> bool:
    """The player looks where it is going, and the rest look at the player."""
    if not art.has_sprite(type(creature)):
        return False  # it is shown by a letter, which must not be mirrored
    player = creature.dungeon.player
    return player.intent == LEFT if creature is player else creature.position.x > player.position.x


def _bar_length(enemy: Enemy) -> int | None:
    if enemy.health >= enemy.max_health:
        return None
    return max(1, (_BAR.width - 2) * enemy.health // enemy.max_health)


@lru_cache(maxsize=1024)
def _posed(
    portrait: pygame.Surface, faces_left: bool, bar_length: int | None, resting: bool
) -> pygame.Surface:
    look = pygame.transform.flip(portrait, faces_left, False)
    if bar_length is not None:
        look.fill(art.INK, _BAR)
        track = look.fill(theme.BORDER, _BAR.inflate(-2, -2))
        look.fill(theme.HEALTH, (track.topleft, (bar_length, track.height)))
        look.fill(theme.HEALTH_SHINE, (track.topleft, (bar_length, 1)))
    if resting:
        look.blit(art.mark("resting"), _RESTING_AT)
    return look


@lru_cache(maxsize=1024)
def _resized(look: pygame.Surface, cell: int) -> pygame.Surface:
    if cell >= SMALLEST_DRAWN_CELL:
        return pygame.transform.scale(look, (cell, cell))
    dot = pygame.Surface((cell, cell), depth=32)
    dot.fill(art.main_colour(look))
    return dot


def _ring_landmarks(picture: pygame.Surface, game: Game, cell: float) -> None:
    """Where sprites are too small to find, circle the player and box the exits."""
    dungeon = game.dungeon
    radius = _RING_RADIUS + int(cell) // 2

    def around(element: DungeonElement) -> pygame.Rect:
        x, y = element.position
        return pygame.Rect((x + 0.5) * cell, (y + 0.5) * cell, 0, 0).inflate(2 * radius, 2 * radius)

    for tile in dungeon.tiles.values():
        if isinstance(tile, ExitTile):
            pygame.draw.rect(picture, art.INK, around(tile).inflate(2, 2), 4)
            pygame.draw.rect(picture, theme.ACCENT, around(tile), 2)
    pygame.draw.ellipse(picture, art.INK, around(dungeon.player).inflate(2, 2), 4)
    pygame.draw.ellipse(picture, theme.TEXT, around(dungeon.player), 2)
