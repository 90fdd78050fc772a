"""The map: which part is shown, all that lies or stands on it, and the effects over it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import pygame

from ninja_env.engine import LEFT, STAY, Creature, Dungeon, DungeonElement, Enemy, Game, Point
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art import theme
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.screen_layout import ScreenLayout
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.animation import Animator, Effect, Kind
from ninja_env.ui.map.terrain import Terrain

_MOST_CELLS_SHOWN = 21
_CELLS_FOLLOWED = 15
_ZOOM_STEP = 1.25
_CRISP_SHARE = 0.92
_DANGER = (*theme.WARNING, 70)

_BAR = pygame.Rect(1, 12, 14, 4)
_RESTING_AT = (10, 0)
_FLASH = (255, 255, 255, 0)

_SHARD = 4
_SCATTER = 1.1
_FALL = 10
_TEXT_RISE = 0.6
_TEXT_LANES = 2
_LEAST_TEXT_ZOOM, _MOST_TEXT_ZOOM = 2, 4


@dataclass(frozen=True)
class Camera:
    """Turns cells into pixels of the picture.

    Attributes:
        cell: The side of a cell, in pixels.
        map: Where the whole map would lie in the picture.
    """

    stage: pygame.Rect
    cell: int
    map: pygame.Rect

    @property
    def zoom(self) -> float:
        return self.cell / TILE

    @property
    def region(self) -> pygame.Rect:
        """The map's cells that are wholly or partly in view."""
        return self.cells_in(self.map.clip(self.stage))

    def cells_in(self, pixels: pygame.Rect) -> pygame.Rect:
        """Return the cells that some pixels touch, on the map or off it."""
        shown = pixels.move(-self.map.left, -self.map.top)
        left, top = shown.left // self.cell, shown.top // self.cell
        right, bottom = -(-shown.right // self.cell), -(-shown.bottom // self.cell)
        return pygame.Rect(left, top, right - left, bottom - top)

    def square(self, x: float, y: float) -> pygame.Rect:
        """Return the pixel rectangle of a cell. The position may be fractional."""
        left, top = self.map.left + round(x * self.cell), self.map.top + round(y * self.cell)
        return pygame.Rect(left, top, self.cell, self.cell)

    def point_at(self, pixel: tuple[int, int]) -> Point | None:
        """The cell that shows at a pixel, if any."""
        if not self.map.clip(self.stage).collidepoint(pixel):
            return None
        return Point(
            (pixel[0] - self.map.left) // self.cell, (pixel[1] - self.map.top) // self.cell
        )


def cell_size(
    layout: ScreenLayout, stage: pygame.Rect, dungeon: Dungeon, sight: Sight, nearer: int
) -> int:
    """Return the size at which the map fills the stage or, if that is too small, a part of it."""
    width, height = sight.window.size if sight.window else (dungeon.width, dungeon.height)
    cell = min(stage.width // width, stage.height // height)
    is_small = cell < min(TILE * layout.scale, 2 * TILE, min(stage.size) // _MOST_CELLS_SHOWN)
    if not (layout.still or sight.window) and (is_small or dungeon.fog is not None):
        cell = max(cell, min(stage.size) // _CELLS_FOLLOWED)
    cell = max(TILE, round(cell * _ZOOM_STEP**nearer))
    crisp = cell - cell % TILE  # Each pixel of the art is then the same size.
    return crisp if crisp >= _CRISP_SHARE * cell else cell


def aim(
    stage: pygame.Rect, cell: int, dungeon: Dungeon, sight: Sight, focus: tuple[float, float]
) -> Camera:
    """Return a camera that shows the whole map if it fits, or else follows ``focus``."""
    width, height = cell * dungeon.width, cell * dungeon.height
    x, y = (round((each + 0.5) * cell) for each in focus)
    if sight.window is not None:
        return Camera(stage, cell, pygame.Rect(stage.centerx - x, stage.centery - y, width, height))
    # In fog, stopping the camera at the map's edge would reveal where the edge is.
    bounded = dungeon.fog is None
    left = stage.left + _offset(stage.width, width, x, bounded)
    top = stage.top + _offset(stage.height, height, y, bounded)
    return Camera(stage, cell, pygame.Rect(left, top, width, height))


def _offset(room: int, length: int, focus: int, bounded: bool) -> int:
    if length <= room:
        return (room - length) // 2
    centred = room // 2 - focus
    return min(0, max(room - length, centred)) if bounded else centred


def draw_map(
    surface: pygame.Surface,
    camera: Camera,
    terrain: Terrain,
    game: Game,
    sight: Sight,
    animator: Animator,
    now: float,
) -> None:
    """Draw the part of a dungeon that is in the camera's view and known to the player."""
    dungeon, player = game.dungeon, game.dungeon.player
    region = sight.window.clip(camera.cells_in(camera.stage)) if sight.window else camera.region
    corner = camera.square(*region.topleft)
    tiles = terrain.picture(dungeon, region, camera.zoom, sight.window)
    lit = tiles.get_rect(topleft=corner.topleft) if sight.window else camera.stage
    surface.set_clip(lit.clip(camera.stage))
    surface.blit(tiles, corner)
    if not player.alive:
        surface.blit(
            art.enlarged(art.figure("fallen"), camera.zoom), camera.square(*player.position)
        )
    near = region.inflate(4, 4)
    flashing = [effect.element for effect in animator.effects(Kind.FLASH, now)]
    # The player is the first creature, so drawing in reverse puts it on top.
    pieces = (*dungeon.loose, *dungeon.creatures[::-1])
    shown = [each for each in pieces if near.collidepoint(each.position) and sight.shows(each)]
    for element in shown:
        (x, y), (east, south) = animator.place(element, now), animator.lean(element, now)
        look = _look(element, game, element in flashing, animator.heading)
        square = camera.square(x + east, y + south)
        surface.blit(art.enlarged(look, camera.zoom), square)
        if isinstance(element, Enemy) and element.asleep:
            mark = art.enlarged(art.mark("asleep"), camera.zoom)
            surface.blit(mark, mark.get_rect(center=square.inflate(-4 * camera.zoom, 0).topright))
    for element in shown:
        if element.hazardous and element.lies_flat:  # It must show through whoever stands on it.
            danger = pygame.Surface((camera.cell, camera.cell), pygame.SRCALPHA)
            danger.fill(_DANGER)
            danger.blit(art.enlarged(art.likeness(element), camera.zoom))
            surface.blit(danger, camera.square(*element.position))
    _draw_effects(surface, camera, sight, animator, now)
    surface.set_clip(None)


def _look(element: DungeonElement, game: Game, flashing: bool, heading: int) -> pygame.Surface:
    portrait = art.likeness(element)
    if not isinstance(element, Creature):
        dungeon = game.dungeon
        marks = [name for name in dungeon.kinds.own_marks if dungeon.has_mark(element.cell, name)]
        return art.dyed(portrait, marks)
    bar_length, resting = None, False
    if isinstance(element, Enemy):
        bar_length = _bar_length(element)
        # In real time, enemies rest on most steps, so the mark would only flicker.
        shown = game.tick_ms is None and not game.over and bool(game.dungeon.kinds.resting)
        resting = shown and element.resting
    auras = tuple(buff.aura for buff in element.buffs if art.has_icon(buff.aura))
    return _posed(portrait, _faces_left(element, heading), flashing, bar_length, resting, auras)


def _faces_left(creature: Creature, heading: int) -> bool:
    """Whether to mirror a sprite. The player faces the way it moves, and others face it."""
    if not art.has_sprite(type(creature)):
        return False  # It is shown as a letter, which must not be mirrored.
    player = creature.dungeon.player
    if creature is player:
        return (heading if player.intent == STAY else player.intent) == LEFT
    return creature.x > player.x


def _bar_length(enemy: Enemy) -> int | None:
    if enemy.health >= enemy.max_health:
        return None
    return max(1, (_BAR.width - 2) * enemy.health // enemy.max_health)


@lru_cache(maxsize=1024)
def _posed(
    portrait: pygame.Surface,
    faces_left: bool,
    flashing: bool,
    bar_length: int | None,
    resting: bool,
    auras: tuple[str, ...],
) -> pygame.Surface:
    look = pygame.transform.flip(portrait, faces_left, False)
    if flashing:
        look.fill(_FLASH, special_flags=pygame.BLEND_RGBA_MAX)
    for aura in auras:
        look.blit(art.sprite(aura))
    if bar_length is not None:
        look.fill(art.INK, _BAR)
        track = look.fill(theme.BORDER, _BAR.inflate(-2, -2))
        look.fill(theme.HEALTH, (track.topleft, (bar_length, track.height)))
        look.fill(theme.HEALTH_SHINE, (track.topleft, (bar_length, 1)))
    if resting:
        look.blit(art.mark("resting"), _RESTING_AT)
    return look


def _draw_effects(
    surface: pygame.Surface, camera: Camera, sight: Sight, animator: Animator, now: float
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
        if alert.element.in_play and sight.shows(alert.element):
            square = camera.square(*animator.place(alert.element, now))
            surface.blit(mark, mark.get_rect(midbottom=square.move(0, 2 * camera.zoom).midtop))
    _draw_texts(surface, camera, animator.effects(Kind.TEXT, now), now)


def _draw_texts(surface: pygame.Surface, camera: Camera, texts: list[Effect], now: float) -> None:
    """Draw the floating texts, newest first. An older one that overlaps moves up or is hidden."""
    taken: list[pygame.Rect] = []
    for text in texts[::-1]:
        if not camera.region.collidepoint(text.place):
            continue
        zoom = min(max(_LEAST_TEXT_ZOOM, int(camera.zoom) - 1), _MOST_TEXT_ZOOM)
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
