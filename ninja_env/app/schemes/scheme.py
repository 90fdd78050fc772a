"""What the keyboard loop asks of a game's keys."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ninja_env.app.dialogs import Dialog
from ninja_env.engine import DOWN, LEFT, RIGHT, UP, Game
from ninja_env.envs import Binding
from ninja_env.ui import Input, KeyHint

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
    """

    game: Game
    bindings: Mapping[str, Binding]
    now: Callable[[], float]
    play: Callable[[int], None]
    open: Callable[[Dialog], None]


class Scheme(ABC):
    """Turns one episode's inputs into actions, each when its time has come."""

    def __init__(self, context: SchemeContext) -> None:
        self.context = context

    def hints(self) -> list[KeyHint]:
        """The keys for the help panel. Those with the same label share a line."""
        keys = defaultdict[str, list[str]](list)
        for key, binding in self.context.bindings.items():
            keys[binding.label].append(key)
        return [
            KeyHint("Arrows" if set(each) == set(ARROWS) else " ".join(each).title(), label)
            for label, each in keys.items()
        ]

    def sidebar_hints(self) -> list[KeyHint]:
        """As many of those as the sidebar has room for."""
        return self.hints()[:_SIDEBAR_HINTS]

    @abstractmethod
    def handle(self, happening: Input) -> bool:
        """React to an input, and say whether it was one of its own."""

    @abstractmethod
    def take_action(self) -> int | None:
        """The action to play now, if any."""

    @abstractmethod
    def time_left(self) -> float:
        """The seconds until `take_action` has something to give; infinite if only a key can."""

    @abstractmethod
    def suspend(self) -> None:
        """Stop time. Held keys are let go, since their release may never be seen."""

    @abstractmethod
    def resume(self) -> None:
        """Let time run, if it is not running already."""
