"""What is moving on the screen. It follows the game, and never holds it up or changes it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum, auto

from ninja_env.engine import STAY, Dungeon, DungeonElement, Enemy, Game, Point
from ninja_env.engine.events import (
    Announced,
    Attacked,
    Died,
    Event,
    Healed,
    Injured,
    Launched,
    Missed,
    PickedUp,
)
from ninja_env.ui.art import theme
from ninja_env.ui.data.overlay import Banner, Look

_STEP_S = 0.11
_FARTHEST_GLIDE = 3
_LUNGE_REACH = 0.3
_BANNER_S = 2.2
_REACH = 64
"""Nothing farther from the player than this is animated, which bounds the cost on a huge map."""


class Kind(Enum):
    """The effects."""

    LUNGE = auto()
    FLASH = auto()
    DEATH = auto()
    TEXT = auto()
    ALERT = auto()
    FLIGHT = auto()


_SECONDS = {
    Kind.LUNGE: 0.16,
    Kind.FLASH: 0.14,
    Kind.DEATH: 0.5,
    Kind.TEXT: 0.8,
    Kind.ALERT: 1.0,
    Kind.FLIGHT: 0.16,
}


@dataclass(frozen=True)
class Effect:
    """Something that is shown on an element for a moment.

    Attributes:
        place: Where the element was, or for a lunge or a flight where its target was.
        text: What floats up, or the sprite of what flies.
    """

    kind: Kind
    element: DungeonElement
    place: Point
    start: float
    text: str = ""
    colour: theme.Colour = theme.TEXT

    def progress(self, now: float) -> float:
        """From 0 at its start to 1 at its end."""
        return (now - self.start) / _SECONDS[self.kind]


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
    """Turns each step that it is shown into glides and effects. Times are in seconds.

    Attributes:
        heading: The way that the player last went, which it still faces while it waits.
    """

    def __init__(self) -> None:
        self.heading: int = STAY
        self._dungeon: Dungeon | None = None
        self._step = 0
        self._places: dict[DungeonElement, Point] = {}
        self._alert: list[DungeonElement] = []
        self._glides: dict[DungeonElement, _Glide] = {}
        self._effects: list[Effect] = []
        self._banner: tuple[Banner, float] | None = None

    def watch(self, game: Game, now: float, look: Look) -> None:
        """Note what has changed. After a reset or a jump in time, everything is simply there."""
        dungeon, player = game.dungeon, game.dungeon.player
        if dungeon is self._dungeon and game.steps == self._step:
            return
        follows = dungeon is self._dungeon and game.steps > self._step
        if player.intent != STAY or not follows:
            self.heading = player.intent
        near = [
            each
            for each in (*dungeon.loose, *dungeon.creatures)
            if each.gap_to(player) <= _REACH and dungeon.in_sight(each)
        ]
        alert: list[DungeonElement] = [
            each for each in near if isinstance(each, Enemy) and each.alert
        ]
        self._effects = [each for each in self._effects if follows and each.progress(now) < 1]
        if follows:
            for event in dungeon.witnessed():
                self._show(event, dungeon, now, look)
            for enemy in alert:
                if enemy not in self._alert:
                    self._add(Kind.ALERT, enemy, now)
        else:
            self._banner = None
        for event in dungeon.events:
            if isinstance(event, Announced):
                self._banner = Banner(event.title, event.text, dims=False), now + _BANNER_S
        moved = near if follows and look.animation else []
        glides = {each: self._glide(each, game, now) for each in moved}
        self._glides = {each: glide for each, glide in glides.items() if glide is not None}
        self._places = {each: each.position for each in near}
        self._dungeon, self._step, self._alert = dungeon, game.steps, alert

    def is_moving(self, now: float) -> bool:
        """Whether a later picture would differ from this moment's."""
        return (
            self.banner(now) is not None
            or any(effect.progress(now) < 1 for effect in self._effects)
            or any(now < glide.start + glide.seconds for glide in self._glides.values())
        )

    def banner(self, now: float) -> Banner | None:
        """The latest news, such as a new level, for a moment."""
        return self._banner[0] if self._banner is not None and now < self._banner[1] else None

    def effects(self, kind: Kind, now: float) -> list[Effect]:
        """The effects of one kind that are under way."""
        return [each for each in self._effects if each.kind is kind and 0 <= each.progress(now) < 1]

    def place(self, element: DungeonElement, now: float) -> tuple[float, float]:
        """Where an element is on its way from its last cell, in cells."""
        glide = self._glides.get(element)
        return element.position if glide is None else glide.place(now)

    def lean(self, element: DungeonElement, now: float) -> tuple[float, float]:
        """How far an element reaches out of its place to strike, in cells."""
        for lunge in self.effects(Kind.LUNGE, now):
            if lunge.element is element:
                east, south = lunge.place.x - int(element.x), lunge.place.y - int(element.y)
                reach = _LUNGE_REACH * math.sin(math.pi * lunge.progress(now))
                reach /= math.hypot(east, south) or 1
                return east * reach, south * reach
        return 0, 0

    def _glide(self, element: DungeonElement, game: Game, now: float) -> _Glide | None:
        origin = self._places.get(element, self._launch_site(element, game))
        if origin is None or math.dist(origin, element.position) > _FARTHEST_GLIDE:
            return None
        last = self._glides.get(element)
        if origin == element.position:
            return last
        if game.tick_ms is None:
            return _Glide(origin, element.position, now, _STEP_S)
        # In real time a glide lasts until the next step, and one that is cut short is carried on
        # from where it has got to, so that walking looks continuous.
        seconds = max(element.stride_ms(), game.tick_ms) / 1000
        return _Glide(origin if last is None else last.place(now), element.position, now, seconds)

    def _launch_site(self, element: DungeonElement, game: Game) -> Point | None:
        """Something loose that is new, and moves by itself, has come from the player."""
        is_missile = element.scheduled and element in game.dungeon.loose
        return game.dungeon.player.position if is_missile and game.tick_ms is not None else None

    def _show(self, event: Event, dungeon: Dungeon, now: float, look: Look) -> None:
        if look.animation:
            if isinstance(event, Attacked | Missed) and isinstance(event.source, DungeonElement):
                self._effects.append(Effect(Kind.LUNGE, event.source, event.target.position, now))
            if isinstance(event, Injured):
                self._add(Kind.FLASH, event.target, now)
            elif isinstance(event, Launched):
                self._effects.append(
                    Effect(Kind.FLIGHT, event.source, event.end, now, event.sprite)
                )
            elif isinstance(event, Died):
                self._add(Kind.DEATH, event.creature, now)
        subject, caption = event.subject(), _caption(event, dungeon)
        if look.damage_text and subject is not None and caption is not None:
            self._effects.append(Effect(Kind.TEXT, subject, subject.position, now, *caption))

    def _add(self, kind: Kind, element: DungeonElement, now: float) -> None:
        self._effects.append(Effect(kind, element, element.position, now))


def _caption(event: Event, dungeon: Dungeon) -> tuple[str, theme.Colour] | None:
    if isinstance(event, Injured):
        text = f"-{event.damage}" if event.damage else "blocked"
        return text, theme.BAD if event.target is dungeon.player else theme.ACCENT
    if isinstance(event, Missed):
        return "miss", theme.TEXT
    if isinstance(event, Healed):
        return f"+{event.amount}", theme.GOOD
    return (event.item.label(), theme.GOOD) if isinstance(event, PickedUp) else None
