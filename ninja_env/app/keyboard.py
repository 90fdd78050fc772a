"""Playing a game from the keyboard."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import gymnasium as gym

from ninja_env.app.dialogs import CONFIRM_KEYS, Choice, MenuDialog
from ninja_env.app.driver import HELP, PAUSE_KEYS, QUIT, Driver
from ninja_env.app.preferences import Preferences
from ninja_env.app.schemes import Scheme, SchemeContext, as_meant, scheme_for
from ninja_env.envs import bindings_of, ninja_env_of
from ninja_env.replays import EpisodeCallback
from ninja_env.replays.films import ending_banner
from ninja_env.ui import (
    Banner,
    FocusChanged,
    Input,
    KeyHint,
    KeyPressed,
    KeyReleased,
    Menu,
    MenuItem,
    Overlay,
)

_NEXT_KEYS = ("return", "enter")

_PAUSE = KeyHint("P", "pause")
_RETRY = KeyHint("R", "retry")
_NEW = KeyHint("N", "new game")
_UNFOCUSED = Banner("Paused", "Click the window to go on.")
_READY = "Ready? This game runs in real time.\nThe clock starts with your first move."


def play(
    env: gym.Env[Any, Any], seed: int | None = None, keep: EpisodeCallback | None = None
) -> None:
    """Let a person play a ``render_mode="human"`` env until they quit, then close it.

    Wrappers are bypassed, so there is no step limit. ``keep`` is called with each episode in which
    the person acted, as soon as it ends or they leave it.
    """
    with closing(env):
        KeyboardPlay(env, seed, keep=keep).run()


class KeyboardPlay(Driver):
    """Plays one episode after another from a window's inputs.

    If ``so_far`` lists the actions already played, the env's episode continues without a reset.
    """

    _scheme: Scheme
    _actions: list[int]
    _worth_keeping: bool
    _waiting: bool  # for the first key of a game in real time

    def __init__(
        self,
        env: gym.Env[Any, Any],
        seed: int | None = None,
        now: Callable[[], float] = time.monotonic,
        *,
        keep: EpisodeCallback | None = None,
        so_far: Sequence[int] | None = None,
        preferences: Preferences | None = None,
    ) -> None:
        super().__init__(env, now, keep, preferences)
        self._focused = True
        if so_far is None:
            self._env.reset(seed=seed)
        self._take_controls(so_far or ())

    def handle(self, happening: Input) -> Driver:
        if isinstance(happening, KeyPressed | FocusChanged):
            # A key press proves that the window has the focus, whatever the last event said.
            self._focused = isinstance(happening, KeyPressed) or happening.focused
        # The game's keys come first, because a key bound by position can have any letter.
        meant = as_meant(happening, self._scheme.context.bindings)
        if not (self._listening and self._scheme.handle(meant)):
            return super().handle(happening)
        self._waiting &= isinstance(happening, KeyReleased)
        self._set_clock()
        # A turn-based game acts now, so that the action comes before any later key.
        self.advance()
        return self

    def _react(self, happening: Input) -> Driver:
        match happening:
            case KeyPressed(key) if key in CONFIRM_KEYS and self._waiting:
                self._waiting = False
            case KeyPressed(key) if key in PAUSE_KEYS:
                self._open(MenuDialog(Menu("Paused", ()), self._pause_choices, ["p"]))
            case KeyPressed() if self._game.long_game and not self._game.over:
                pass
            case KeyPressed("r"):
                self._begin(self._game.seed)
            case KeyPressed(key) if key == "n" or (key in _NEXT_KEYS and self._game.over):
                self._begin(None)
        return self

    def _set_clock(self) -> None:
        if self._running:
            self._scheme.resume()
        else:
            self._scheme.suspend()

    def advance(self) -> None:
        action = self._scheme.take_action() if self._running else None
        if action is not None:
            self._play(action)

    def time_left(self) -> float:
        return self._scheme.time_left() if self._running else math.inf

    def _own_overlay(self) -> Overlay:
        keys = (*self._scheme.sidebar_hints(), _PAUSE, HELP)
        if self._game.over:
            return Overlay(keys, ending_banner(self._game, (_RETRY, _NEW, QUIT)))
        if self._waiting:
            return Overlay(keys, prompt=_READY)
        return Overlay(keys, _UNFOCUSED if self._timed and not self._focused else None)

    def finish(self) -> None:
        if self._keep is None or not self._worth_keeping:
            return
        self._worth_keeping = False
        try:
            self._keep(self._game.seed, self._actions)
        except KeyboardInterrupt:
            self._worth_keeping = True  # `run` tries again as it exits.
            raise

    @property
    def _timed(self) -> bool:
        return self._game.tick_ms is not None

    @property
    def _running(self) -> bool:
        return self._listening and not self._waiting

    @property
    def _listening(self) -> bool:
        stopped = self._dialogs or self._game.over or self._panel.closed or self._leaving
        return self._focused and not stopped

    def _all_keys(self) -> tuple[KeyHint, ...]:
        restarts = () if self._game.long_game else (_RETRY, _NEW)
        return (*self._scheme.hints(), KeyHint("P", "pause, settings"), *restarts)

    def _pause_choices(self) -> list[Choice]:
        retry = MenuItem("Retry", note="The same level again, with the same dice.")
        return [
            Choice(MenuItem("Resume"), lambda: None),
            Choice(retry, lambda: self._begin(self._game.seed)),
            Choice(MenuItem("New game"), lambda: self._begin(None)),
            *self.preferences.choices(),
            Choice(MenuItem("Help"), self._open_help, closes=False),
            Choice(MenuItem("Quit"), self._panel.close),
        ]

    def _play(self, action: int) -> None:
        self._actions.append(action)
        self._worth_keeping = True
        self._env.step(ninja_env_of(self._env).action_map.from_game(action))
        self._sound_the_step()
        if self._game.over:
            self._dialogs = []
            self.finish()

    def _begin(self, seed: int | None) -> None:
        self.finish()
        self._env.reset(seed=seed)
        self._take_controls(())

    def _take_controls(self, so_far: Sequence[int]) -> None:
        self._actions = list(so_far)
        self._waiting = self._timed
        self._worth_keeping = bool(so_far)
        bindings = bindings_of(self._game, self._env.preset.controls)
        context = SchemeContext(
            self._game, bindings, self._now, self._play, self._open, self._panel.say
        )
        self._scheme = scheme_for(context)
