"""What keyboard play and the viewer share: the help, the settings and the agent's view."""

from __future__ import annotations

import secrets
from abc import abstractmethod
from dataclasses import replace
from typing import Any

import gymnasium as gym

from ninja_env.app.dialogs import BACK, CONFIRM_KEYS, Dialog
from ninja_env.app.preferences import SETTING_KEYS
from ninja_env.app.stack import App, Scene
from ninja_env.envs import NinjaEnv, ninja_env_of
from ninja_env.replays import EpisodeCallback
from ninja_env.ui import AgentView, Input, KeyHint, KeyPressed, Overlay

PAUSE_KEYS = ("p", "space")
HELP = KeyHint("H", "help")
QUIT = KeyHint("Esc", "quit")

_HELP_KEYS = ("h", "f1")
_NEW_SEEDS = 1_000_000  # Six digits are few enough to tell a friend.


class Driver(Scene):
    """Sets the pace of a ``render_mode="human"`` env, which stands still under a dialog."""

    def __init__(self, app: App, env: gym.Env[Any, Any], keep: EpisodeCallback | None) -> None:
        super().__init__(app)
        self.env = ninja_env_of(env)
        self.game = self.env.game
        self._keep = keep
        self.env.renderer.borrow(app.panel)

    def resume(self) -> None:
        self.env.render()

    def overlay(self) -> Overlay:
        settings = self.app.preferences.settings
        agent_view = agent_view_of(self.env) if settings.agent_view else None
        return replace(super().overlay(), agent_view=agent_view, look=settings)

    def buttons(self) -> tuple[KeyHint, ...]:
        if self.dialogs:
            return super().buttons()
        banner = self._own_overlay().banner
        return banner.keys if banner and banner.keys else (*self._all_keys(), HELP)

    @property
    def _escape_hint(self) -> KeyHint:
        return BACK if self.app.is_nested else QUIT

    def _react(self, happening: Input) -> None:
        if isinstance(happening, KeyPressed) and happening.key in _HELP_KEYS:
            self._open_help()
        elif happening == KeyPressed("escape"):
            self._escape()
        else:
            self.app.preferences.handle(happening)

    @abstractmethod
    def _all_keys(self) -> tuple[KeyHint, ...]:
        """Return this driver's keys, for the help panel."""

    def _escape(self) -> None:
        self.leaving = True

    def _sound_the_step(self) -> None:
        if self.app.preferences.settings.sound:
            self.app.panel.sound(self.game)

    def _open_help(self) -> None:
        keys = (*self._all_keys(), *SETTING_KEYS, HELP, self._escape_hint)
        self.open(Dialog((*_HELP_KEYS, *CONFIRM_KEYS), help=keys))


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
