"""The animations on the map. They follow the game, and never delay or change it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ninja_env.engine import STAY, Dungeon, DungeonElement, Enemy, Game, Point, events
from ninja_env.engine.events import Attacked, Event, Injured, Missed
from ninja_env.ui.art import theme
from ninja_env.ui.data.overlay import Banner, Look
from ninja_env.ui.data.sight import Sight

_STEP_S = 0.11
_FARTHEST_GLIDE = 3
_LUNGE_REACH = 0.3
_BANNER_S = 2.2
_REACH = 64
"""Nothing farther from the player than this is animated, which bounds the cost on a huge map."""


class Kind(Enum):
    """The types of visual effect, each with the seconds that it lasts."""

    LUNGE = auto(), 0.16
    FLASH = auto(), 0.14
    DEATH = auto(), 0.5
    TEXT = auto(), 0.8
    ALERT = auto(), 1.0
    FLIGHT = auto(), 0.16


@dataclass(frozen=True)
class Effect:
    """A brief visual effect on a piece.

    Attributes:
        place: Where the piece was, or for a lunge or a flight where its target was.
        text: The floating text, or the sprite of a missile.
    """

    kind: Kind
    element: DungeonElement
    place: Point
    start: float
    text: str = ""
    colour: theme.Colour = theme.TEXT

    def progress(self, now: float) -> float:
        """Return the effect's progress, from 0 at its start to 1 at its end."""
        return (now - self.start) / float(self.kind.value[1])


@dataclass(frozen=True)
class _Glide:
    origin: tuple[float, float]
    end: Point
    start: float
    seconds: float

    def place(self, now: float) -> tuple[float, float]:
        (from_x, from_y), (x, y) = self.origin, self.end
        left = max(0.0, 1 - (now - self.start) / self.seconds)
        return x + (from_x - x) * left, y + (from_y - y) * left


class Animator:
    """Turns each step of a game into smooth moves and effects. Times are in seconds.

    Attributes:
        heading: The direction of the player's last move, which it still faces while it waits.
    """

    def __init__(self) -> None:
        self.heading: int = STAY
        self._dungeon: Dungeon | None = None
        self._step = 0
        self._places: dict[DungeonElement, Point] = {}
        self._alert: list[Enemy] = []
        self._glides: dict[DungeonElement, _Glide] = {}
        self._effects: list[Effect] = []
        self._banner: tuple[Banner, float] | None = None

    def watch(self, game: Game, now: float, look: Look) -> None:
        """Start the animations for the latest step. After a reset or a rewind, nothing glides."""
        dungeon, player = game.dungeon, game.dungeon.player
        if dungeon is self._dungeon and game.steps == self._step:
            return
        follows = dungeon is self._dungeon and game.steps > self._step
        if player.intent != STAY or not follows:
            self.heading = player.intent
        sight = Sight(game)
        pieces = (*dungeon.loose, *dungeon.creatures)
        near = [each for each in pieces if each.gap_to(player) <= _REACH and sight.shows(each)]
        alert = [each for each in near if isinstance(each, Enemy) and each.alert]
        self._effects = [each for each in self._effects if follows and each.progress(now) < 1]
        self._banner = self._banner if follows else None
        for event in sight.events():
            if follows:
                self._effects += _effects_of(event, dungeon, now, look)
            if isinstance(event, events.Announced):
                self._banner = Banner(event.title, event.text, dims=False), now + _BANNER_S
        alarmed = [each for each in alert if follows and each not in self._alert]
        self._effects += [Effect(Kind.ALERT, each, each.position, now) for each in alarmed]
        moved = near if follows and look.animation else []
        self._glides = {each: glide for each in moved if (glide := self._glide(each, game, now))}
        self._places = {each: each.position for each in near}
        self._dungeon, self._step, self._alert = dungeon, game.steps, alert

    def is_moving(self, now: float) -> bool:
        """Whether any animation is still running."""
        return (
            self.banner(now) is not None
            or any(effect.progress(now) < 1 for effect in self._effects)
            or any(now < glide.start + glide.seconds for glide in self._glides.values())
        )

    def banner(self, now: float) -> Banner | None:
        """Return the latest announcement, such as a new level, until it expires."""
        return self._banner[0] if self._banner is not None and now < self._banner[1] else None

    def effects(self, kind: Kind, now: float) -> list[Effect]:
        """Return the running effects of one type."""
        return [each for each in self._effects if each.kind is kind and 0 <= each.progress(now) < 1]

    def place(self, element: DungeonElement, now: float) -> tuple[float, float]:
        """Return a piece's position in cells, which is fractional while it glides."""
        glide = self._glides.get(element)
        return element.position if glide is None else glide.place(now)

    def stance(self, element: DungeonElement, now: float) -> tuple[float, float]:
        """Return where a piece is drawn: at its `place`, but leaning as it attacks."""
        x, y = self.place(element, now)
        for lunge in self.effects(Kind.LUNGE, now):
            if lunge.element is element:
                east, south = lunge.place.x - int(element.x), lunge.place.y - int(element.y)
                reach = _LUNGE_REACH * math.sin(math.pi * lunge.progress(now))
                reach /= math.hypot(east, south) or 1
                return x + east * reach, y + south * reach
        return x, y

    def _glide(self, element: DungeonElement, game: Game, now: float) -> _Glide | None:
        dungeon, origin = game.dungeon, self._places.get(element)
        if origin is None and game.tick_ms and element.scheduled and element in dungeon.loose:
            origin = dungeon.player.position  # A new missile starts its glide at the player.
        if origin is None or math.dist(origin, element.position) > _FARTHEST_GLIDE:
            return None
        last = self._glides.get(element)
        if origin == element.position:
            return last
        if game.tick_ms is None:
            return _Glide(origin, element.position, now, _STEP_S)
        # In real time, a glide lasts until the piece's next move. An interrupted glide continues
        # from its current position, so that walking looks smooth.
        seconds = max(element.stride_ms(), game.tick_ms) / 1000
        return _Glide(origin if last is None else last.place(now), element.position, now, seconds)


def _effects_of(event: Event, dungeon: Dungeon, now: float, look: Look) -> Iterator[Effect]:
    if look.animation:
        if isinstance(event, Attacked | Missed) and isinstance(event.source, DungeonElement):
            yield Effect(Kind.LUNGE, event.source, event.target.position, now)
        if isinstance(event, Injured):
            yield Effect(Kind.FLASH, event.target, event.target.position, now)
        elif isinstance(event, events.Launched):
            yield Effect(Kind.FLIGHT, event.source, event.end, now, event.sprite)
        elif isinstance(event, events.Died):
            yield Effect(Kind.DEATH, event.creature, event.creature.position, now)
    subject, caption = event.subject(), _caption(event, dungeon)
    if look.damage_text and subject is not None and caption is not None:
        yield Effect(Kind.TEXT, subject, subject.position, now, *caption)


def _caption(event: Event, dungeon: Dungeon) -> tuple[str, theme.Colour] | None:
    if isinstance(event, Injured):
        text = f"-{event.damage}" if event.damage else "blocked"
        return text, theme.BAD if event.target is dungeon.player else theme.ACCENT
    if isinstance(event, Missed):
        return "miss", theme.TEXT
    if isinstance(event, events.Healed):
        return f"+{event.amount}", theme.GOOD
    return (event.item.label(), theme.GOOD) if isinstance(event, events.PickedUp) else None
