"""What the keyboard loop asks of a game's keys."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from ninja_env.app.dialogs import Dialog
from ninja_env.engine import DOWN, LEFT, RIGHT, UP, Game
from ninja_env.ui import Input, KeyHint

ARROWS = {"up": UP, "down": DOWN, "left": LEFT, "right": RIGHT}


@dataclass(frozen=True)
class SchemeContext:
    """What a scheme works with.

    Attributes:
        now: Gives the time in seconds.
        play: Takes an action at once, even while a dialog is open.
        open: Puts a dialog over the game.
    """

    game: Game
    now: Callable[[], float]
    play: Callable[[int], None]
    open: Callable[[Dialog], None]


class Scheme(ABC):
    """Turns one episode's inputs into actions, each when its time has come.

    Attributes:
        keys: The keys for the sidebar.
        more_keys: Those that only the help panel has room for.
        long_game: Whether a game takes so long that it is saved on leaving, and that no single key
            may abandon it.
    """

    keys: ClassVar[tuple[KeyHint, ...]]
    more_keys: ClassVar[tuple[KeyHint, ...]] = ()
    long_game: ClassVar[bool] = False

    def __init__(self, context: SchemeContext) -> None:
        self.context = context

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
