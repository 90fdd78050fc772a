"""From keys to actions: which key is meant, the base class of schemes, and the plain schemes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ninja_env.app.dialogs import Dialog
from ninja_env.app.timing import REPEAT_PERIOD_S, HeldKeys, KeyRepeat, Metronome
from ninja_env.engine import DIRECTION_NAMES, STAY, Game, Point
from ninja_env.engine.events import Announced, Descended, Injured, Missed, Warned
from ninja_env.envs import WAIT, Binding, parts_of
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed, KeyReleased

ARROWS = DIRECTION_NAMES[:STAY]
_SIDEBAR_HINTS = 4

_SIGNS = ("+", "=", "-", ".")
# By name and place: French keys that bear these signs, although SDL names them after another.
_AZERTY_SIGNS = {("6", "6"): "-", (";", ","): "."}


@dataclass(frozen=True)
class SchemeContext:
    """What a scheme works with.

    Attributes:
        bindings: What each of the game's keys does.
        now: Gives the time in seconds.
        play: Takes an action at once, even while a dialog is open.
        open: Puts a dialog over the game.
        say: Adds a line to the log.
        assists: Whether it may find the way for the player, as exploring does.
    """

    game: Game
    bindings: Mapping[str, Binding]
    now: Callable[[], float]
    play: Callable[[int], None]
    open: Callable[[Dialog], None]
    say: Callable[[str], None]
    assists: bool = True


class Scheme(ABC):
    """Turns one episode's inputs into actions, and decides when each action is played."""

    def __init__(self, context: SchemeContext) -> None:
        self.context = context
        self._ticks = Metronome((context.game.tick_ms or 0) / 1000, context.now)

    def hints(self) -> list[KeyHint]:
        """Return the keys for the help panel. Keys with the same label share a line."""
        keys = defaultdict[str, list[str]](list)
        for key, binding in self.context.bindings.items():
            keys[binding.label].append(key)
        return [
            KeyHint("Arrows" if set(each) == set(ARROWS) else " ".join(each).title(), label)
            for label, each in keys.items()
        ]

    def sidebar_hints(self) -> list[KeyHint]:
        """Return as many of the `hints` as fit in the sidebar."""
        return self.hints()[:_SIDEBAR_HINTS]

    @abstractmethod
    def handle(self, happening: Input) -> bool:
        """React to an input, and return whether this scheme used it."""

    @abstractmethod
    def take_action(self) -> int | None:
        """The action to play now, if any."""

    def time_left(self) -> float:
        """Return the seconds until an action is due, or infinity if it waits for a key."""
        return self._ticks.time_left()

    def suspend(self) -> None:
        """Stop the clock, and forget the held keys because their release may be missed."""
        self._ticks.stop()

    def resume(self) -> None:
        """Start the clock of a game in real time, if it is not running already."""
        if self.context.game.tick_ms is not None and not self._ticks.running:
            self._ticks.start()


class KeyScheme(Scheme):
    """One press is one action: at once in a turn-based game, or at the next tick in real time."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        names, tick_ms = context.game.action_names(), context.game.tick_ms
        self._actions = {
            key: names.index(binding.target)
            for key, binding in context.bindings.items()
            if binding.target in names
        }
        self._idle = None if tick_ms is None else names.index(WAIT)
        # In real time the ticks set the pace, so the repeat only times the first delay.
        self._repeat = KeyRepeat(context.now, REPEAT_PERIOD_S if tick_ms is None else 0)

    def handle(self, happening: Input) -> bool:
        match happening:
            case KeyPressed(key) if key in self._actions:
                self._repeat.press(self._actions[key])
            case KeyReleased(key) if key in self._actions:
                self._repeat.release(self._actions[key])
            case Clicked(Point()) if self._idle is None:
                self.context.say("This game is played with keys. H lists them.")
            case _:
                return False
        return True

    def take_action(self) -> int | None:
        if self._idle is not None and not self._ticks.take_beat():
            return None
        # In real time the enemies would go on, so stopping the player would only do harm.
        may_repeat = self._idle is not None or not is_disturbed(self.context.game)
        action = self._repeat.take_action(may_repeat)
        return self._idle if action is None else action

    def time_left(self) -> float:
        return self._repeat.time_left() if self._idle is None else super().time_left()

    def suspend(self) -> None:
        super().suspend()
        self._repeat.suspend()


def is_disturbed(game: Game) -> bool:
    """Whether the player was attacked, hurt or warned in the last step, or reached a new level."""
    return any(
        isinstance(event, Warned | Announced | Descended)
        or (isinstance(event, Injured | Missed) and event.target is game.dungeon.player)
        for event in game.dungeon.witnessed()
    )


def as_meant(happening: Input, bindings: Mapping[str, Binding]) -> Input:
    """Rename a key to the one that the player means by it.

    Keys that steer go by their place. The others go by their name, and one whose name means nothing
    here, such as a Russian letter, falls back on its place.
    """
    if not isinstance(happening, KeyPressed | KeyReleased) or not happening.place:
        return happening
    key, place = happening.key, happening.place
    steering = {name for name, binding in bindings.items() if binding.steers}
    if steering & {place, key}:
        return replace(happening, key=place if place in steering else "")
    if key in bindings or key in _SIGNS or (key.isascii() and key.isalpha()):
        return happening
    return replace(happening, key=_AZERTY_SIGNS.get((key, place), place))


class _Hand:
    """One hand's keys. The newest held key counts, and a tap waits until the game can use it."""

    def __init__(self) -> None:
        self.held = HeldKeys[str]()
        self._tap: str | None = None

    def press(self, part: str) -> None:
        self.held.press(part)
        self._tap = part

    def take(self, is_ready: Callable[[str], bool]) -> str:
        part = self._tap or self.held.newest
        if part is None or not is_ready(part):
            return WAIT
        self._tap = None
        return part


class TwinStickScheme(Scheme):
    """For real-time actions with a part for each hand. It plays both hands' keys on each tick."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._hands = defaultdict[int, _Hand](_Hand)
        self._hand_of: dict[str, _Hand] = {}
        self._actions: dict[frozenset[str], int] = {}
        for action, parts in enumerate(parts_of(context.game).values()):
            self._hand_of |= {part: self._hands[place] for place, part in enumerate(parts)}
            self._actions[frozenset(parts) - {WAIT}] = action

    def handle(self, happening: Input) -> bool:
        if not isinstance(happening, KeyPressed | KeyReleased):
            return False
        if happening.key not in self.context.bindings:
            return False
        part = self.context.bindings[happening.key].target
        if isinstance(happening, KeyPressed):
            self._hand_of[part].press(part)
        else:
            self._hand_of[part].held.release(part)
        return True

    def take_action(self) -> int | None:
        if not self._ticks.take_beat():
            return None
        masks = self.context.game.action_masks()

        def is_ready(part: str) -> bool:
            alone = self._actions.get(frozenset([part]))
            return alone is None or masks[alone]

        parts = frozenset(hand.take(is_ready) for hand in self._hands.values()) - {WAIT}
        return self._actions.get(parts, self._actions[frozenset()])

    def suspend(self) -> None:
        super().suspend()
        for hand in self._hands.values():
            hand.held.clear()
