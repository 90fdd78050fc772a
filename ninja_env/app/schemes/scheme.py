"""The base class of control schemes, and the plain one, which has a key for each action."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ninja_env.app.dialogs import Dialog
from ninja_env.app.timing import KeyRepeat, TickingKeyRepeat
from ninja_env.engine import DOWN, LEFT, RIGHT, UP, Game
from ninja_env.envs import WAIT, Binding
from ninja_env.ui import Input, KeyHint, KeyPressed, KeyReleased

ARROWS = {"up": UP, "down": DOWN, "left": LEFT, "right": RIGHT}
_SIDEBAR_HINTS = 4


@dataclass(frozen=True)
class SchemeContext:
    """What a scheme works with.

    Attributes:
        bindings: What each of the game's keys does.
        now: Gives the time in seconds.
        play: Takes an action at once, even while a dialog is open.
        open: Puts a dialog over the game.
        say: Adds a line to the log.
    """

    game: Game
    bindings: Mapping[str, Binding]
    now: Callable[[], float]
    play: Callable[[int], None]
    open: Callable[[Dialog], None]
    say: Callable[[str], None]


class Scheme(ABC):
    """Turns one episode's inputs into actions, and decides when each action is played."""

    def __init__(self, context: SchemeContext) -> None:
        self.context = context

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

    @abstractmethod
    def time_left(self) -> float:
        """Return the seconds until an action is due, or infinity if it waits for a key."""

    @abstractmethod
    def suspend(self) -> None:
        """Stop the clock, and forget the held keys because their release may be missed."""

    @abstractmethod
    def resume(self) -> None:
        """Start the clock, if it is not running already."""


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
        self._repeat = KeyRepeat(context.now)
        if tick_ms is not None:
            self._repeat = TickingKeyRepeat(context.now, tick_ms, idle=names.index(WAIT))

    def handle(self, happening: Input) -> bool:
        match happening:
            case KeyPressed(key) if key in self._actions:
                self._repeat.press(self._actions[key])
            case KeyReleased(key) if key in self._actions:
                self._repeat.release(self._actions[key])
            case _:
                return False
        return True

    def take_action(self) -> int | None:
        return self._repeat.take_action()

    def time_left(self) -> float:
        return self._repeat.time_left()

    def suspend(self) -> None:
        self._repeat.suspend()

    def resume(self) -> None:
        self._repeat.resume()
