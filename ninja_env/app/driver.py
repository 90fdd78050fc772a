"""What keyboard play and the viewer share: dialogs, help and settings."""

from __future__ import annotations

import secrets
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gymnasium as gym

from ninja_env.app.dialogs import BACK, CONFIRM_KEYS, Dialog
from ninja_env.app.preferences import SETTING_KEYS
from ninja_env.app.schemes import as_meant
from ninja_env.app.stack import App, Scene
from ninja_env.envs import NinjaEnv, ninja_env_of
from ninja_env.replays import EpisodeCallback
from ninja_env.ui import (
    AgentView,
    FocusChanged,
    Input,
    KeyHint,
    KeyPressed,
    KeyReleased,
    Overlay,
)

_HELP_KEYS = ("h", "f1")
PAUSE_KEYS = ("p", "space")
HELP = KeyHint("H", "help")
QUIT = KeyHint("Esc", "quit")

_NEW_SEEDS = 1_000_000  # Six digits are few enough to tell a friend.


class Driver(Scene):
    """Sets the pace of a ``render_mode="human"`` env, and answers the keys.

    ``now`` gives the time in seconds. The game stands still while a dialog is open. Without an
    ``app``, it is shown in the env's own window.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        now: Callable[[], float],
        keep: EpisodeCallback | None,
        app: App | None,
    ) -> None:
        self._env = ninja_env_of(env)
        self._game = self._env.game
        self._now = now
        self._keep = keep
        self._dialogs: list[Dialog] = []
        self._app = app or App(self._env.renderer.panel)
        self._panel = self._app.panel
        self.preferences = self._app.preferences
        self._env.renderer.borrow(self._panel)

    def resume(self) -> None:
        self._env.render()

    def handle(self, happening: Input) -> Driver:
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
        settings = self.preferences.settings
        agent_view = agent_view_of(self._env) if settings.agent_view else None
        overlay = replace(self._own_overlay(), agent_view=agent_view, look=settings)
        return self._dialogs[-1].over(overlay) if self._dialogs else overlay

    def buttons(self) -> tuple[KeyHint, ...]:
        if self._dialogs:
            return self._dialogs[-1].buttons
        banner = self._own_overlay().banner
        return banner.keys if banner and banner.keys else (*self._all_keys(), HELP)

    @property
    def _escape_hint(self) -> KeyHint:
        return BACK if self._app.scenes[1:] else QUIT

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
        self._leave()

    def _leave(self) -> None:
        self.leaving = True

    def _sound_the_step(self) -> None:
        if self.preferences.settings.sound:
            self._panel.sound(self._game)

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


def or_new(seed: int | None) -> int:
    """Return the seed, or else draw one."""
    return secrets.randbelow(_NEW_SEEDS) if seed is None else seed
