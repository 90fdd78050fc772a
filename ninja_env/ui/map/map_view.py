"""The map: which part is shown, all that lies or stands on it, and the effects over it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import pygame

from ninja_env.engine import LEFT, STAY, Creature, DungeonElement, Enemy, Point
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art import theme
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.overlay import Overlay
from ninja_env.ui.data.screen_layout import ScreenLayout
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.animation import Animator, Kind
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
        return Point(*self.cells_in(pygame.Rect(pixel, (1, 1))).topleft)


def cell_size(layout: ScreenLayout, stage: pygame.Rect, sight: Sight, overlay: Overlay) -> int:
    """Return the size at which the map fills the stage or, if that is too small, a part of it."""
    if overlay.bare:
        return TILE * (layout.scale + 2)
    dungeon = sight.dungeon
    width, height = sight.window.size if sight.window else (dungeon.width, dungeon.height)
    cell = min(stage.width // width, stage.height // height)
    is_small = cell < min(TILE * layout.scale, 2 * TILE, min(stage.size) // _MOST_CELLS_SHOWN)
    if not (layout.still or sight.window) and (is_small or dungeon.fog is not None):
        cell = max(cell, min(stage.size) // _CELLS_FOLLOWED)
    cell = max(TILE, round(cell * _ZOOM_STEP**overlay.look.zoom))
    crisp = cell - cell % TILE  # Each pixel of the art is then the same size.
    return crisp if crisp >= _CRISP_SHARE * cell else cell


def aim(stage: pygame.Rect, cell: int, sight: Sight, focus: tuple[float, float]) -> Camera:
    """Return a camera that shows the whole map if it fits, or else follows ``focus``."""

    def offset(room: int, length: int, place: float) -> int:
        if sight.window is None and length <= room:
            return (room - length) // 2
        centred = room // 2 - round((place + 0.5) * cell)
        # To stop at the map's edge would reveal where the edge is.
        is_secret = sight.window is not None or sight.dungeon.fog is not None
        return centred if is_secret else min(0, max(room - length, centred))

    size = cell * sight.dungeon.width, cell * sight.dungeon.height
    corner = tuple(map(offset, stage.size, size, focus))
    return Camera(stage, cell, pygame.Rect(corner, size).move(stage.topleft))


@dataclass
class MapView:
    """Draws the part of a dungeon that is in the camera's view and known to the player."""

    surface: pygame.Surface
    camera: Camera
    sight: Sight
    animator: Animator
    now: float

    def draw(self, terrain: Terrain) -> None:
        surface, camera, sight, window = self.surface, self.camera, self.sight, self.sight.window
        dungeon, player = sight.dungeon, sight.dungeon.player
        region = window.clip(camera.cells_in(camera.stage)) if window else camera.region
        tiles = terrain.picture(dungeon, region, camera.zoom, window)
        lit = tiles.get_rect(topleft=camera.square(*region.topleft).topleft)
        surface.set_clip(lit.clip(camera.stage) if window else camera.stage)
        surface.blit(tiles, lit)
        if not player.alive:
            surface.blit(self._zoomed(art.figure("fallen")), camera.square(*player.position))
        near = region.inflate(4, 4)
        # The player is the first creature, so drawing in reverse puts it on top.
        pieces = (*dungeon.loose, *dungeon.creatures[::-1])
        shown = [each for each in pieces if near.collidepoint(each.position) and sight.shows(each)]
        for element in shown:
            self._draw_piece(element)
        for element in shown:
            if element.hazardous and element.lies_flat:  # It must show through whoever is on it.
                danger = pygame.Surface((camera.cell, camera.cell), pygame.SRCALPHA)
                danger.fill(_DANGER)
                danger.blit(self._zoomed(art.likeness(element)))
                surface.blit(danger, camera.square(*element.position))
        self._draw_effects()
        self._draw_texts()
        surface.set_clip(None)

    def _zoomed(self, picture: pygame.Surface) -> pygame.Surface:
        return art.enlarged(picture, self.camera.zoom)

    def _draw_piece(self, element: DungeonElement) -> None:
        dungeon, zoom = self.sight.dungeon, self.camera.zoom
        if isinstance(element, Creature):
            look = pygame.transform.scale_by(self._pose(element), zoom)
        else:
            marks = [x for x in dungeon.kinds.own_marks if dungeon.has_mark(element.cell, x)]
            look = self._zoomed(art.dyed(art.likeness(element), marks))
        square = self.camera.square(*self.animator.stance(element, self.now))
        self.surface.blit(look, square)
        if isinstance(element, Enemy) and element.asleep:
            mark = self._zoomed(art.mark("asleep"))
            self.surface.blit(mark, mark.get_rect(center=square.inflate(-4 * zoom, 0).topright))

    def _pose(self, creature: Creature) -> pygame.Surface:
        """The player faces the way it moves, and others face it. A letter is never mirrored."""
        game, player = self.sight.game, self.sight.dungeon.player
        heading = self.animator.heading if player.intent == STAY else player.intent
        faces_left = heading == LEFT if creature is player else creature.x > player.x
        is_mirrored = faces_left and art.has_sprite(type(creature))
        look = pygame.transform.flip(art.likeness(creature), is_mirrored, False)
        if any(flash.element is creature for flash in self.animator.effects(Kind.FLASH, self.now)):
            look.fill(_FLASH, special_flags=pygame.BLEND_RGBA_MAX)
        look.fblits((art.sprite(x.aura), (0, 0)) for x in creature.buffs if art.has_icon(x.aura))
        if not isinstance(creature, Enemy):
            return look
        if creature.health < creature.max_health:
            look.fill(art.INK, _BAR)
            bar = look.fill(theme.BORDER, _BAR.inflate(-2, -2))
            bar.width = max(1, bar.width * creature.health // creature.max_health)
            look.fill(theme.HEALTH, bar)
            look.fill(theme.HEALTH_SHINE, bar.move_to(height=1))
        # In real time, enemies rest on most steps, so the mark would only flicker.
        shows_rest = game.tick_ms is None and not game.over and game.dungeon.kinds.resting
        if shows_rest and creature.resting:
            look.blit(art.mark("resting"), _RESTING_AT)
        return look

    def _draw_effects(self) -> None:
        surface, camera, animator, now = self.surface, self.camera, self.animator, self.now
        for death in animator.effects(Kind.DEATH, now):
            self._draw_shards(death.element, camera.square(*death.place), death.progress(now))
        for flight in animator.effects(Kind.FLIGHT, now):
            x, y = pygame.Vector2(flight.element.position).lerp(flight.place, flight.progress(now))
            if len(flight.text.split()) > 1 or art.has_icon(flight.text):
                surface.blit(self._zoomed(art.mark(flight.text)), camera.square(x, y))
        mark = self._zoomed(art.mark("alert"))
        for alert in animator.effects(Kind.ALERT, now):
            if alert.element.in_play and self.sight.shows(alert.element):
                square = camera.square(*animator.place(alert.element, now))
                surface.blit(mark, mark.get_rect(midbottom=square.move(0, 2 * camera.zoom).midtop))

    def _draw_texts(self) -> None:
        """Draw the floating texts, newest first. One that overlaps moves up or is hidden."""
        camera, taken = self.camera, list[pygame.Rect]()
        zoom = min(max(_LEAST_TEXT_ZOOM, int(camera.zoom) - 1), _MOST_TEXT_ZOOM)
        for text in self.animator.effects(Kind.TEXT, self.now)[::-1]:
            if not camera.region.collidepoint(text.place):
                continue
            look = art.enlarged(art.lettering(text.text, text.colour), zoom)
            rise = _TEXT_RISE * (1 - (1 - text.progress(self.now)) ** 2)
            start = look.get_rect(center=camera.square(text.place.x, text.place.y - rise).midtop)
            for lane in range(_TEXT_LANES):
                area = start.move(0, -lane * look.height).clamp(camera.stage)
                if area.collidelist(taken) < 0:
                    taken.append(self.surface.blit(look, area).inflate(0, -2 * zoom))
                    break

    def _draw_shards(self, dead: DungeonElement, square: pygame.Rect, progress: float) -> None:
        """Draw a dead creature's sprite bursting into squares, which fall and shrink."""
        look, zoom = self._zoomed(art.portrait(type(dead))), self.camera.zoom
        side = round(_SHARD * (1 - progress**2)) * zoom
        for x, y in itertools.product(range(0, TILE, _SHARD), repeat=2):
            east, south = x + (_SHARD - TILE) / 2, y + _SHARD / 2 - TILE
            left = x + _SCATTER * east * progress
            top = y + _SCATTER * south * progress + 2 * _FALL * progress**2
            shard = (x * zoom, y * zoom, side, side)
            self.surface.blit(look, square.move(left * zoom, top * zoom), shard)
