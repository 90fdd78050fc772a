"""One person's program: a stack of scenes, which a window, a server or a widget keeps going."""

from __future__ import annotations

import math
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import NamedTuple, TypeAlias

import msgspec

from ninja_env import ui
from ninja_env.app.dialogs import Dialog
from ninja_env.app.preferences import Preferences
from ninja_env.app.schemes import as_meant
from ninja_env.replays import data_folder
from ninja_env.signals import handle_signals
from ninja_env.ui import DisplayPanel, Input, KeyHint, Overlay, Panel

_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


class Visitor(NamedTuple):
    """Who is playing. Whoever ran the command has no ``name``, and a guest's never changes.

    Attributes:
        browser: What tells their browser from the others, even if they have no name.
        port: The server's port. On any other, the same browser would seem a new one.
    """

    name: str = ""
    browser: str = ""
    port: int | None = None

    @property
    def folder(self) -> Path:
        """The folder of their saves, best results and settings."""
        return data_folder() / "visitors" / self.name if self.name else data_folder()

    def own(self, path: Path | None) -> Path | None:
        """Return their version of a file that the command names."""
        return path.with_stem(f"{path.stem}-{self.name}") if path and self.name else path


class Bookmark(msgspec.Struct, frozen=True):
    """Where someone is in an unfinished game, so that a restarted server can go on from there.

    Attributes:
        watched: The step that they have reached, if they are only watching.
    """

    env_id: str
    seed: int
    actions: tuple[int, ...] = ()
    watched: int | None = None
    paused: bool = False


class Scene(ABC):
    """What has the screen and the keys for a while: a menu, a game or a clip. It never blocks.

    Attributes:
        dialogs: What is open over it. The last one takes the keys.
        leaving: Whether it is over. The `App` then finishes it, and resumes the scene below.
    """

    def __init__(self, app: App) -> None:
        self.app = app
        self.dialogs: list[Dialog] = []
        self.leaving = False

    def open(self, dialog: Dialog) -> None:
        self.dialogs.append(dialog)

    def handle(self, happening: Input) -> None:
        happening = as_meant(happening, {})
        if self.dialogs and not isinstance(happening, ui.KeyReleased | ui.FocusChanged):
            self.dialogs[-1].handle(happening)
            self.dialogs = [dialog for dialog in self.dialogs if not dialog.closed]
        else:
            self._react(happening)

    def overlay(self) -> Overlay:
        """Return what should be shown now, besides the game."""
        return self.dialogs[-1].over(self._own_overlay()) if self.dialogs else self._own_overlay()

    def _react(self, happening: Input) -> None:  # noqa: B027
        """Handle an input that no dialog takes."""

    @abstractmethod
    def _own_overlay(self) -> Overlay:
        """Return the overlay under the dialogs."""

    @abstractmethod
    def resume(self) -> None:
        """Show its game, since it has come to the top of the stack."""

    def advance(self) -> None:  # noqa: B027
        """Do whatever is due."""

    def time_left(self) -> float:
        """Return the seconds until something is due, or infinity if it waits for an input."""
        return math.inf

    def suspend(self) -> None:  # noqa: B027
        """Save what should not wait, since `advance` may not be called for a long time."""

    def finish(self) -> None:  # noqa: B027
        """Keep what has been played."""

    def bookmark(self) -> Bookmark | None:
        """Return what its `Program` would need to come back to this moment."""
        return None

    def buttons(self) -> tuple[KeyHint, ...]:
        """Return the keys that a touch screen needs now, besides the arrows, Enter and Esc."""
        return self.dialogs[-1].buttons if self.dialogs else ()


class App:
    """The scenes that one person has open. Only the top one runs, and the last closes the panel.

    Attributes:
        resumed: Where the person was when the server last stopped, if that was in a game.
        now: Gives the time in seconds.
    """

    def __init__(
        self, panel: Panel, visitor: Visitor | None = None, resumed: Bookmark | None = None
    ) -> None:
        self.panel = panel
        self.visitor = visitor or Visitor()
        self.resumed = resumed
        self.now = time.monotonic
        self.preferences = Preferences(self.visitor.folder)
        self.scenes: list[Scene] = []

    @property
    def is_nested(self) -> bool:
        """Whether the top scene has another to go back to."""
        return len(self.scenes) > 1

    def open(self, scene: Scene) -> None:
        """Put a scene on top of the others."""
        if self.scenes:
            self.scenes[-1].suspend()
        self.scenes.append(scene)
        scene.resume()

    def handle(self, happening: Input) -> None:
        """Pass an input to the top scene."""
        if not self.panel.closed:
            self.scenes[-1].handle(happening)
            self._drop_leavers()

    def advance(self) -> float:
        """Do what is due, update the panel, and return the seconds until more will be due."""
        if not self.panel.closed:
            self.scenes[-1].advance()
            self._drop_leavers()
        if self.panel.closed:
            return math.inf
        self.panel.set_overlay(self.scenes[-1].overlay())
        return self.scenes[-1].time_left()

    def close(self) -> None:
        """Finish every scene, from the top down."""
        scenes, self.scenes = self.scenes, []
        with ExitStack() as stack:
            stack.callback(self.panel.close)
            for scene in scenes:
                stack.callback(scene.finish)

    def _drop_leavers(self) -> None:
        while self.scenes and self.scenes[-1].leaving:
            self.scenes[-1].finish()
            self.scenes.pop()
            if self.scenes:
                self.scenes[-1].resume()
        if not self.scenes:
            self.panel.close()


Program: TypeAlias = Callable[[App], object]
"""What a visitor plays. It opens the first scenes of their `App`, and is called for each visitor.

A server also calls it once for nobody, to find mistakes early, so it should write nothing itself.
"""


def run_in_window(program: Program, window: DisplayPanel | None = None) -> None:
    """Run a program until its last scene is left or the window is closed."""
    window = window or DisplayPanel()
    window.paints_at_once = False
    app = App(window)
    with interrupt_on_hangup(), ui.audio():
        try:
            program(app)
            while not window.closed:
                for happening in window.wait(app.advance()):
                    app.handle(happening)
        finally:
            app.close()


def interrupt_on_hangup(
    handler: Callable[..., object] = signal.default_int_handler,
) -> AbstractContextManager[None]:
    """Make a closed terminal or a log-out act as Ctrl-C does, which saves and cleans up."""
    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    # A signal that is being ignored, as under nohup, stays ignored.
    unhandled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    return handle_signals(unhandled, handler)
