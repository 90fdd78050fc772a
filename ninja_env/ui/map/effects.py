"""Drawing the effects that lie over the map: deaths, missiles, alert marks and floating text."""

from __future__ import annotations

import pygame

from ninja_env.engine import Dungeon
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.map.animation import Animator, Effect, Kind
from ninja_env.ui.map.camera import Camera

_SHARD = 4
_SCATTER = 1.1
_FALL = 10
_TEXT_RISE = 0.6
_TEXT_LANES = 2
_LEAST_TEXT_ZOOM = 2


def draw_effects(
    surface: pygame.Surface, camera: Camera, dungeon: Dungeon, animator: Animator, now: float
) -> None:
    """Draw the effects that are running."""
    for death in animator.effects(Kind.DEATH, now):
        _draw_shards(surface, camera, death, death.progress(now))
    for flight in animator.effects(Kind.FLIGHT, now):
        x, y = pygame.Vector2(flight.element.position).lerp(flight.place, flight.progress(now))
        if len(flight.text.split()) > 1 or art.has_icon(flight.text):
            surface.blit(art.enlarged(art.mark(flight.text), camera.zoom), camera.square(x, y))
    mark = art.enlarged(art.mark("alert"), camera.zoom)
    for alert in animator.effects(Kind.ALERT, now):
        if alert.element.in_play and dungeon.in_sight(alert.element):
            square = camera.square(*animator.place(alert.element, now))
            surface.blit(mark, mark.get_rect(midbottom=square.move(0, 2 * camera.zoom).midtop))
    _draw_texts(surface, camera, animator.effects(Kind.TEXT, now), now)


def _draw_texts(surface: pygame.Surface, camera: Camera, texts: list[Effect], now: float) -> None:
    """Draw the floating texts, newest first. An older one that overlaps moves up or is hidden."""
    taken: list[pygame.Rect] = []
    for text in texts[::-1]:
        if not camera.region.collidepoint(text.place):
            continue
        zoom = max(_LEAST_TEXT_ZOOM, camera.zoom - 1)
        look = art.enlarged(art.lettering(text.text, text.colour), zoom)
        rise = _TEXT_RISE * (1 - (1 - text.progress(now)) ** 2)
        start = look.get_rect(center=camera.square(text.place.x, text.place.y - rise).midtop)
        for lane in range(_TEXT_LANES):
            area = start.move(0, -lane * look.height).clamp(camera.stage)
            if area.collidelist(taken) < 0:
                taken.append(surface.blit(look, area).inflate(0, -2 * zoom))
                break


def _draw_shards(surface: pygame.Surface, camera: Camera, death: Effect, progress: float) -> None:
    """Draw a dead creature's sprite bursting into squares, which fall and shrink."""
    look, zoom = art.enlarged(art.portrait(type(death.element)), camera.zoom), camera.zoom
    corner = camera.square(*death.place)
    side = round(_SHARD * (1 - progress**2)) * zoom
    for x in range(0, TILE, _SHARD):
        for y in range(0, TILE, _SHARD):
            east, south = x + (_SHARD - TILE) / 2, y + _SHARD / 2 - TILE
            left = x + _SCATTER * east * progress
            top = y + _SCATTER * south * progress + 2 * _FALL * progress**2
            surface.blit(
                look, corner.move(left * zoom, top * zoom), (x * zoom, y * zoom, side, side)
            )
