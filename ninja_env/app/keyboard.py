"""Playing a game from the keyboard."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym

from ninja_env.app.dialogs import CONFIRM_KEYS, Choice, MenuDialog, QuestionDialog, SeedDialog
from ninja_env.app.driver import HELP, PAUSE_KEYS, Driver, or_new
from ninja_env.app.schemes import ARROWS, Scheme, SchemeContext, as_meant, scheme_for
from ninja_env.app.stack import App, Bookmark
from ninja_env.envs import action_groups, bindings_of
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


class KeyboardPlay(Driver):
    """Plays one episode after another from a window's inputs.

    If ``so_far`` lists the actions already played, the env's episode continues without a reset.
    """

    _assists = True
    _is_saved = False  # Whether the game goes on after it has been left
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
        app: App | None = None,
    ) -> None:
        super().__init__(env, now, keep, app)
        self._focused = True
        if so_far is None:
            self._env.reset(seed=or_new(seed))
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
            case KeyPressed(key) if self._restart_keys():
                self._restart(key)
        return self

    def _restart(self, key: str) -> None:
        if key == "r":
            self._retry()
        elif key == "n" or (key in _NEXT_KEYS and self._over):
            self._new_game()

    def _retry(self) -> None:
        self._ask_first("Retry?", lambda: self._begin(self._game.seed))

    def _new_game(self) -> None:
        self._ask_first("New game?", lambda: self._begin(None))

    def _play_a_seed(self) -> None:
        self._ask_first("New game?", lambda: self._open(SeedDialog(self._begin)))

    def _restart_keys(self) -> tuple[KeyHint, ...]:
        return () if self._game.long_game and not self._over else (_RETRY, _NEW)

    def _escape(self) -> None:
        self._ask_first("Leave?", self._leave, self._is_saved)

    def _quit(self) -> None:
        self._ask_first("Quit?", self._panel.close, self._is_saved)

    def _ask_first(self, question: str, act: Callable[[], object], harmless: bool = False) -> None:
        if self._actions and not (self._over or harmless):
            self._open(QuestionDialog(question, "This game is not over yet.", act))
        else:
            act()

    def buttons(self) -> tuple[KeyHint, ...]:
        if self._dialogs or self._over:
            return super().buttons()
        # The keys of a second hand get a pad of their own, so their buttons are labelled by arrows.
        aims = [
            KeyHint(key, arrow)
            for key, binding in self._scheme.context.bindings.items()
            for group in action_groups(self._game)
            for target, arrow in zip(group, "↑↓←→", strict=False)
            if binding.steers and binding.target == target and key not in ARROWS
        ]
        return (*aims, _PAUSE) if aims and self._timed else (*aims, *super().buttons())

    def bookmark(self) -> Bookmark | None:
        mark = Bookmark(self._env.preset.id, self._game.seed, tuple(self._actions))
        return None if self._over else mark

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
        if self._over:
            choices = (*self._restart_keys(), self._escape_hint)
            return Overlay(keys, ending_banner(self._game, choices))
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
            self._worth_keeping = True  # The app tries again as it closes.
            raise

    @property
    def _over(self) -> bool:
        return self._game.over

    @property
    def _timed(self) -> bool:
        return self._game.tick_ms is not None

    @property
    def _running(self) -> bool:
        return self._listening and not self._waiting

    @property
    def _listening(self) -> bool:
        stopped = self._dialogs or self._over or self._panel.closed or self.leaving
        return self._focused and not stopped

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return (*self._scheme.hints(), KeyHint("P", "pause, settings"), *self._restart_keys())

    def _restart_choices(self) -> list[Choice]:
        retry = MenuItem("Retry", note="The same level again, with the same dice.")
        return [
            Choice(retry, self._retry),
            Choice(MenuItem("New game"), self._new_game),
            Choice(MenuItem("Play a seed"), self._play_a_seed),
        ]

    def _pause_choices(self) -> list[Choice]:
        return [
            Choice(MenuItem("Resume"), lambda: None),
            *self._restart_choices(),
            *self.preferences.choices(),
            Choice(MenuItem("Help"), self._open_help, closes=False),
            Choice(MenuItem("Quit"), self._quit),
        ]

    def _play(self, action: int) -> None:
        # An action at which a user's game raises is no part of a replay.
        self._env.step_game(action)
        self._actions.append(action)
        self._worth_keeping = True
        self._sound_the_step()
        if self._over:
            self._dialogs = []
            self.finish()

    def _begin(self, seed: int | None) -> None:
        self.finish()
        self._env.reset(seed=or_new(seed))
        self._take_controls(())

    def _take_controls(self, so_far: Sequence[int]) -> None:
        self._actions = list(so_far)
        self._waiting = self._timed
        self._worth_keeping = bool(so_far)
        bindings = bindings_of(self._game, self._env.preset.controls)
        context = SchemeContext(
            self._game, bindings, self._now, self._play, self._open, self._panel.say, self._assists
        )
        self._scheme = scheme_for(context)
