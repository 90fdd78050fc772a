"""From keys to actions: which key is meant, and the plain schemes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ninja_env.app.timing import REPEAT_PERIOD_S, KeyRepeat, Metronome
from ninja_env.engine import DIRECTION_NAMES, STAY, Game, Point
from ninja_env.engine.events import Announced, Descended, Injured, Missed, Warned
from ninja_env.envs import WAIT, Binding, bindings_of, parts_of
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed, KeyReleased

if TYPE_CHECKING:
    from ninja_env.app.keyboard import KeyboardPlay

ARROWS = DIRECTION_NAMES[:STAY]
_SIDEBAR_HINTS = 4

_SIGNS = ("+", "=", "-", ".")
# By name and place: French keys that bear these signs, although SDL names them after another.
_AZERTY_SIGNS = {("6", "6"): "-", (";", ","): "."}


class Scheme:
    """Turns one episode's inputs into actions, and decides when each action is played.

    Here one press is one action: at once in a turn-based game, or at the next tick in real time.

    Attributes:
        bindings: What each of the game's keys does.
    """

    def __init__(self, driver: KeyboardPlay) -> None:
        game, now = driver.game, driver.app.now
        self._driver, self._game, self._say = driver, game, driver.app.panel.say
        self.bindings = bindings_of(game, driver.env.preset.controls)
        self._names = names = game.action_names()
        targets = {key: binding.target for key, binding in self.bindings.items()}
        self._actions = {key: names.index(name) for key, name in targets.items() if name in names}
        self._timed = game.tick_ms is not None
        self._ticks = Metronome((game.tick_ms or 0) / 1000, now)
        # In real time the ticks set the pace, so the repeat only times the first delay.
        self._repeat = KeyRepeat(now, 0 if self._timed else REPEAT_PERIOD_S)

    def hints(self) -> list[KeyHint]:
        """Return the keys for the help panel. Keys with the same label share a line."""
        keys = defaultdict[str, list[str]](list)
        for key, binding in self.bindings.items():
            keys[binding.label].append(key)
        return [
            KeyHint("Arrows" if set(each) == set(ARROWS) else " ".join(each).title(), label)
            for label, each in keys.items()
        ]

    def sidebar_hints(self) -> list[KeyHint]:
        """Return as many of the `hints` as fit in the sidebar."""
        return [hint for hint in self.hints() if hint.key != "Click"][:_SIDEBAR_HINTS]

    def handle(self, happening: Input) -> bool:
        """React to an input, and return whether this scheme used it."""
        match happening:
            case KeyPressed(key) if key in self._actions:
                self._repeat.press(self._actions[key])
            case KeyReleased(key) if key in self._actions:
                self._repeat.release(self._actions[key])
            case Clicked(Point()) if not self._timed:
                self._say("This game is played with keys. H lists them.")
            case _:
                return False
        return True

    def take_action(self) -> int | None:
        """The action to play now, if any."""
        if not self._timed:
            return self._repeat.take_action(may_repeat=not is_disturbed(self._game))
        if not self._ticks.take_beat():
            return None
        # The enemies would go on, so to stop a player who is disturbed would only do harm.
        action = self._repeat.take_action()
        return self._names.index(WAIT) if action is None else action

    def time_left(self) -> float:
        """Return the seconds until an action is due, or infinity if it waits for a key."""
        return (self._ticks if self._timed else self._repeat).time_left()

    def set_running(self, running: bool) -> None:
        """Start the clock, or stop it and forget the held keys, whose release may be missed."""
        if not running:
            self._ticks.stop()
            self._repeat.suspend()
        elif self._timed and not self._ticks.running:
            self._ticks.start()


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


class TwinStickScheme(Scheme):
    """For real-time actions with a part for each hand. It plays both hands' keys on each tick.

    A hand's newest held key counts, and a tap waits until the game can use it.
    """

    def __init__(self, driver: KeyboardPlay) -> None:
        super().__init__(driver)
        actions = parts_of(self._game).values()
        self._hand_of = {part: hand for parts in actions for hand, part in enumerate(parts)}
        self._chords = {frozenset(parts) - {WAIT}: index for index, parts in enumerate(actions)}
        self._held: list[str] = []
        self._taps: dict[int, str] = {}

    def handle(self, happening: Input) -> bool:
        if not (isinstance(happening, KeyPressed | KeyReleased) and happening.key in self.bindings):
            return False
        part = self.bindings[happening.key].target
        self._held = [each for each in self._held if each != part]
        if isinstance(happening, KeyPressed):
            self._held.append(part)
            self._taps[self._hand_of[part]] = part
        return True

    def take_action(self) -> int | None:
        if not self._ticks.take_beat():
            return None
        masks, chord = self._game.action_masks(), set()
        newest_held = {self._hand_of[part]: part for part in self._held}
        for hand, part in (newest_held | self._taps).items():
            if (alone := self._chords.get(frozenset([part]))) is None or masks[alone]:
                chord.add(part)
                self._taps.pop(hand, None)
        return self._chords.get(frozenset(chord) - {WAIT}, self._chords[frozenset()])

    def set_running(self, running: bool) -> None:
        super().set_running(running)
        if not running:
            self._held.clear()
