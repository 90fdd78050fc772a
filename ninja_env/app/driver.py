"""The window's event loop, which keyboard play and the viewer share."""

from __future__ import annotations

import signal
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import gymnasium as gym

from ninja_env.app.dialogs import CONFIRM_KEYS, Dialog
from ninja_env.app.preferences import SETTING_KEYS, Preferences
from ninja_env.app.schemes import as_meant
from ninja_env.envs import NinjaEnv, ninja_env_of
from ninja_env.replays import EpisodeCallback
from ninja_env.signals import handle_signals
from ninja_env.ui import (
    AgentView,
    FocusChanged,
    Input,
    KeyHint,
    KeyPressed,
    KeyReleased,
    Overlay,
    audio,
    play_sounds,
)

_HELP_KEYS = ("h", "f1")
PAUSE_KEYS = ("p", "space")
HELP = KeyHint("H", "help")
QUIT = KeyHint("Esc", "quit")

_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


class Driver(ABC):
    """Sets the pace of a ``render_mode="human"`` env, and answers its window's keys.

    ``now`` gives the time in seconds. The game stands still while a dialog is open.

    Attributes:
        preferences: The user's settings. They are read from their file unless they are passed.
    """

    _escape_hint = QUIT

    def __init__(
        self,
        env: gym.Env[Any, Any],
        now: Callable[[], float],
        keep: EpisodeCallback | None,
        preferences: Preferences | None,
    ) -> None:
        self.preferences = preferences or Preferences()
        self._env = ninja_env_of(env)
        self._game = self._env.game
        self._now = now
        self._keep = keep
        self._dialogs: list[Dialog] = []
        self._leaving = False
        self._panel = self._env.renderer.panel
        self._panel.paints_at_once = False
        self._env.renderer.fps = None

    def run(self) -> None:
        """Run until the window closes or the user leaves the game."""
        driver = self
        try:
            with audio():
                while not (self._panel.closed or driver._leaving):
                    self._panel.set_overlay(driver.overlay())
                    for happening in self._panel.wait(driver.time_left()):
                        driver = driver.handle(happening)
                    driver.advance()
        finally:
            driver.finish()

    def handle(self, happening: Input) -> Driver:
        """React to one input, and return the driver that is in charge from now on."""
        successor, happening = self, as_meant(happening, {})
        if self._dialogs and not isinstance(happening, KeyReleased | FocusChanged):
            self._dialogs[-1].handle(happening)
            self._dialogs = [dialog for dialog in self._dialogs if not dialog.closed]
        elif isinstance(happening, KeyPressed) and happening.key in _HELP_KEYS:
            self._open_help()
        elif happening == KeyPressed("escape"):
            self._escape()
        elif not self.preferences.handle(happening):
            successor = self._react(happening)
        self._set_clock()
        return successor

    def overlay(self) -> Overlay:
        """Return what the window should show now, besides the game."""
        settings = self.preferences.settings
        agent_view = agent_view_of(self._env) if settings.agent_view else None
        overlay = replace(self._own_overlay(), agent_view=agent_view, look=settings)
        return self._dialogs[-1].over(overlay) if self._dialogs else overlay

    @abstractmethod
    def advance(self) -> None:
        """Take a step, if one is due."""

    @abstractmethod
    def time_left(self) -> float:
        """Return the seconds until the next step, or infinity if it waits for an input."""

    @abstractmethod
    def finish(self) -> None:
        """Pass the episode so far to the `EpisodeCallback`, if there is one."""

    @abstractmethod
    def _react(self, happening: Input) -> Driver:
        """Handle an input that no dialog or setting has used."""

    @abstractmethod
    def _set_clock(self) -> None:
        """Stop or start the clock after an input."""

    @abstractmethod
    def _own_overlay(self) -> Overlay:
        """Return this driver's overlay, before the settings and dialogs are added."""

    @abstractmethod
    def _all_keys(self) -> tuple[KeyHint, ...]:
        """Return this driver's keys, for the help panel."""

    def _escape(self) -> None:
        self._panel.close()

    def _leave(self) -> None:
        """End `run`, and leave the window open."""
        self._leaving = True

    def _sound_the_step(self) -> None:
        if self.preferences.settings.sound:
            play_sounds(self._game)

    def _open(self, dialog: Dialog) -> None:
        self._dialogs.append(dialog)

    def _open_help(self) -> None:
        keys = (*self._all_keys(), *SETTING_KEYS, HELP, self._escape_hint)
        self._open(Dialog((*_HELP_KEYS, *CONFIRM_KEYS), help=keys))


def agent_view_of(env: NinjaEnv) -> AgentView:
    """Return the exact observation that an agent would get now."""
    layout = env.layout
    window = (*layout.corner(env.game), layout.width, layout.height)
    if env.obs_mode == "pixels":
        return AgentView(window, {}, {}, env.observe())
    grid = env.observe_as("grid")  # The other modes hold the same planes and stats.
    return AgentView(
        window,
        dict(zip(layout.planes, grid["grid"] != 0, strict=True)),
        dict(zip(layout.stats, grid["stats"].tolist(), strict=True)),
    )


def interrupt_on_hangup() -> AbstractContextManager[None]:
    """Make a closed terminal or a log-out act as Ctrl-C does, which saves and cleans up."""
    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    # A signal that is being ignored, as under nohup, stays ignored.
    unhandled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    return handle_signals(unhandled, signal.default_int_handler)
