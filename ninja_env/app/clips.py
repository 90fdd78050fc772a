"""Watching an episode in the window of a game or a menu, and coming back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym

from ninja_env.app.driver import Driver
from ninja_env.app.preferences import Preferences
from ninja_env.app.viewer import TAKE_OVER, Viewer
from ninja_env.envs import ninja_env_of
from ninja_env.replays import make_env
from ninja_env.replays.films import Controller
from ninja_env.ui import DisplayPanel, KeyHint, Overlay

BACK = KeyHint("Esc", "back")


@dataclass(frozen=True)
class Clip:
    """An episode that the user may ask to see.

    Attributes:
        controller: Makes the controller for the env that shows it.
        moment: The step at which it opens paused, and a comment on that step.
    """

    env_id: str
    keywords: Mapping[str, Any]
    seed: int
    controller: Callable[[gym.Env[Any, Any]], Controller]
    moment: tuple[int, str] | None = None

    def show(self, panel: DisplayPanel, preferences: Preferences) -> None:
        """Show it in an open window, until the user presses Esc."""
        with closing(make_env(self.env_id, self.keywords, "human")) as env:
            ninja_env_of(env).renderer.borrow(panel)
            _ClipViewer(env, self, preferences).run()


class _ClipViewer(Viewer):
    _escape_hint = BACK

    def __init__(self, env: gym.Env[Any, Any], clip: Clip, preferences: Preferences) -> None:
        super().__init__(env, clip.seed, clip.controller(env), preferences=preferences)
        self._moment = clip.moment
        if clip.moment is not None:
            self._paused = True
            self._seek(clip.moment[0])

    def _own_overlay(self) -> Overlay:
        overlay = super()._own_overlay()
        step, comment = self._moment or (None, "")
        prompt = comment if step == self._timeline.step else ""
        return replace(overlay, keys=(*overlay.keys[:-1], BACK), prompt=prompt)

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return tuple(hint for hint in super()._all_keys() if hint != TAKE_OVER)

    def _hand_over(self) -> Driver:
        return self

    def _escape(self) -> None:
        self._leave()
