"""A person at the keyboard."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from ninja_env.engine.geometry import DOWN, LEFT, RIGHT, UP
from ninja_env.episodes.controls import Controls, TimedControls
from ninja_env.episodes.endings import ending_banner
from ninja_env.episodes.unwrapping import ninja_env_of
from ninja_env.ui import Banner, FocusChanged, Input, KeyHint, KeyPressed, KeyReleased, Overlay

_ACTIONS = {"up": UP, "down": DOWN, "left": LEFT, "right": RIGHT}
_PAUSE_KEYS = ("p", "space")
_NEXT_KEYS = ("return", "enter")

_MOVE = KeyHint("Arrows", "move, attack")
_PAUSE = KeyHint("P", "pause")
_RETRY = KeyHint("R", "retry")
_NEW = KeyHint("N", "new maze")
_QUIT = KeyHint("Esc", "quit")
_PAUSED = Banner("Paused", "The clock has stopped.", keys=(KeyHint("P", "resume"), _QUIT))
_UNFOCUSED = Banner("Paused", "Click the window to go on.")


def play(env: gym.Env[Any, Any], seed: int | None = None) -> None:
    """Let a person play a ``render_mode="human"`` env until they quit, then close it.

    Wrappers are passed over, so there is no step limit.
    """
    try:
        KeyboardPlay(env, seed).run()
    finally:
        env.close()


class KeyboardPlay:
    """Plays episode after episode from a window's inputs. ``now`` gives the time in seconds."""

    _controls: Controls
    _paused: bool

    def __init__(
        self,
        env: gym.Env[Any, Any],
        seed: int | None = None,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self._env = ninja_env_of(env)
        self._game = self._env.game
        self._now = now
        self._panel = self._env.renderer.panel
        self._env.renderer.fps = None
        self._focused = True
        self._begin(seed)

    def run(self) -> None:
        """Play until the window closes."""
        while not self._panel.closed:
            self._panel.set_overlay(self.overlay())
            for happening in self._panel.wait(self.time_left()):
                self.handle(happening)
            self.advance()

    def handle(self, happening: Input) -> None:
        """React to one input."""
        match happening:
            case KeyPressed(key):
                # Only a window that has the keyboard gets keys, whatever it was last told.
                self._focused = True
                self._press(key)
            case KeyReleased(key) if key in _ACTIONS:
                self._controls.release(_ACTIONS[key])
            case FocusChanged(focused):
                self._focused = focused
        if self._running:
            self._controls.resume()
        else:
            self._controls.suspend()

    def advance(self) -> None:
        """Take a step, if one is due."""
        action = self._controls.take_action() if self._running else None
        if action is not None:
            self._env.step(action)

    def time_left(self) -> float:
        """The seconds until a step is due; infinite if only an input can bring one."""
        return self._controls.time_left() if self._running else math.inf

    def overlay(self) -> Overlay:
        """The keys and the banner that belong on the screen now."""
        keys = self._keys()
        if self._game.over:
            return Overlay(keys, ending_banner(self._game, (_RETRY, _NEW, _QUIT)))
        if self._paused:
            return Overlay(keys, _PAUSED)
        return Overlay(keys, _UNFOCUSED if self._timed and not self._focused else None)

    @property
    def _timed(self) -> bool:
        return self._game.tick_ms is not None

    @property
    def _running(self) -> bool:
        return self._focused and not (self._paused or self._game.over or self._panel.closed)

    def _keys(self) -> tuple[KeyHint, ...]:
        return (_MOVE, _RETRY, _NEW, *([_PAUSE] if self._timed else []), _QUIT)

    def _press(self, key: str) -> None:
        if key in _ACTIONS and self._running:
            self._controls.press(_ACTIONS[key])
            # In turns it acts now, and so keeps its place among the keys that follow it.
            self.advance()
        elif key in _PAUSE_KEYS and self._timed:
            self._paused = not self._paused
        elif key == "r":
            self._begin(self._game.seed)
        elif key == "n" or (key in _NEXT_KEYS and self._game.over):
            self._begin(None)
        elif key == "escape":
            self._panel.close()

    def _begin(self, seed: int | None) -> None:
        self._panel.set_overlay(Overlay(self._keys()))
        self._env.reset(seed=seed)
        self._paused = False
        tick_ms = self._game.tick_ms
        self._controls = (
            Controls(self._now) if tick_ms is None else TimedControls(self._now, tick_ms)
        )
        self._controls.resume()
