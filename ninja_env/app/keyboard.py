"""Playing a game from the keyboard."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym

from ninja_env import ui
from ninja_env.app.dialogs import CONFIRM_KEYS, MenuDialog, SeedDialog, question
from ninja_env.app.driver import HELP, PAUSE_KEYS, Driver, or_new
from ninja_env.app.schemes import ARROWS, as_meant, scheme_for
from ninja_env.app.stack import App, Bookmark
from ninja_env.envs import action_groups
from ninja_env.replays import EpisodeCallback
from ninja_env.replays.films import ending_banner
from ninja_env.ui import Input, KeyHint, KeyPressed, MenuItem, Overlay

NEXT_KEYS = ("return", "enter")

_PAUSE = KeyHint("P", "pause")
_RESTARTS = KeyHint("R", "retry"), KeyHint("N", "new game")
_UNFOCUSED = ui.Banner("Paused", "Click the window to go on.")
_READY = "Ready? This game runs in real time.\nThe clock starts with your first move."


class KeyboardPlay(Driver):
    """Plays one episode after another from a window's inputs.

    If ``so_far`` lists the actions already played, the env's episode continues without a reset.

    Attributes:
        assists: Whether its `Scheme` may find the way for the player, as exploring does.
    """

    assists = True
    _is_saved = False  # Whether the game goes on after it has been left

    def __init__(
        self,
        app: App,
        env: gym.Env[Any, Any],
        seed: int | None = None,
        so_far: Sequence[int] | None = None,
        keep: EpisodeCallback | None = None,
    ) -> None:
        super().__init__(app, env, keep)
        self._focused = True
        if so_far is None:
            self.env.reset(seed=or_new(seed))
        self._take_controls(so_far or ())

    def _take_controls(self, so_far: Sequence[int]) -> None:
        self._actions = list(so_far)
        self._timed = self.game.tick_ms is not None
        self._waiting = self._timed  # for the first key
        self._worth_keeping = bool(so_far)
        self._scheme = scheme_for(self)

    def handle(self, happening: Input) -> None:
        if isinstance(happening, KeyPressed | ui.FocusChanged):
            # A key press proves that the window has the focus, whatever the last event said.
            self._focused = isinstance(happening, KeyPressed) or happening.focused
        # The game's keys come first, because a key bound by position can have any letter.
        meant = as_meant(happening, self._scheme.bindings)
        if is_move := self._listening and self._scheme.handle(meant):
            self._waiting &= isinstance(happening, ui.KeyReleased)
        else:
            super().handle(happening)
        self._scheme.set_running(self._running)
        if is_move:  # A turn-based game acts now, so that the action comes before any later key.
            self.advance()

    def advance(self) -> None:
        if self._running and (action := self._scheme.take_action()) is not None:
            self.play(action)

    def time_left(self) -> float:
        return self._scheme.time_left() if self._running else math.inf

    def play(self, action: int) -> None:
        """Take an action at once, even while a dialog is open."""
        self.env.step_game(action)  # One at which a user's game raises is no part of a replay.
        self._actions.append(action)
        self._worth_keeping = True
        self._sound_the_step()
        if self._over:
            self.dialogs.clear()
            self.finish()

    def finish(self) -> None:
        if self._keep is None or not self._worth_keeping:
            return
        self._worth_keeping = False
        try:
            self._keep(self.game.seed, self._actions)
        except KeyboardInterrupt:
            self._worth_keeping = True  # The app tries again as it closes.
            raise

    def bookmark(self) -> Bookmark | None:
        mark = Bookmark(self.env.preset.id, self.game.seed, tuple(self._actions))
        return None if self._over else mark

    def buttons(self) -> tuple[KeyHint, ...]:
        if self.dialogs or self._over:
            return super().buttons()
        # The keys of a second hand get a pad of their own, so their buttons are labelled by arrows.
        aims = [
            KeyHint(key, arrow)
            for key, binding in self._scheme.bindings.items()
            for group in action_groups(self.game)
            for target, arrow in zip(group, "↑↓←→", strict=False)
            if binding.steers and binding.target == target and key not in ARROWS
        ]
        return (*aims, _PAUSE) if aims and self._timed else (*aims, *super().buttons())

    @property
    def _over(self) -> bool:
        return self.game.over

    @property
    def _listening(self) -> bool:
        stopped = self.dialogs or self._over or self.app.panel.closed or self.leaving
        return self._focused and not stopped

    @property
    def _running(self) -> bool:
        return self._listening and not self._waiting

    def _own_overlay(self) -> Overlay:
        keys = (*self._scheme.sidebar_hints(), _PAUSE, HELP)
        if self._over:
            choices = (*self._restart_keys(), self._escape_hint)
            return Overlay(keys, ending_banner(self.game, choices))
        if self._waiting:
            return Overlay(keys, prompt=_READY)
        return Overlay(keys, _UNFOCUSED if self._timed and not self._focused else None)

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return (*self._scheme.hints(), KeyHint("P", "pause, settings"), *self._restart_keys())

    def _restart_keys(self) -> tuple[KeyHint, ...]:
        return () if self.game.long_game and not self._over else _RESTARTS

    def _react(self, happening: Input) -> None:
        super()._react(happening)
        match happening:
            case KeyPressed(key) if key in CONFIRM_KEYS and self._waiting:
                self._waiting = False
            case KeyPressed(key) if key in PAUSE_KEYS:
                self.open(MenuDialog(lambda: ui.Menu("Paused", self._pause_items()), ["p"]))
            case KeyPressed(key) if self._restart_keys():
                self._restart(key)

    def _pause_items(self) -> list[MenuItem]:
        close = partial(self._ask_first, "Quit?", self.app.panel.close, self._is_saved)
        return [
            MenuItem("Resume"),
            *self._restart_items(),
            *self.app.preferences.items(),
            MenuItem("Help", choose=self._open_help, closes=False),
            MenuItem("Quit", choose=close),
        ]

    def _restart_items(self) -> list[MenuItem]:
        note = "The same level again, with the same dice."
        ask_for_seed = partial(self.open, SeedDialog(self._begin))
        return [
            MenuItem("Retry", note=note, choose=partial(self._restart, "r")),
            MenuItem("New game", choose=partial(self._restart, "n")),
            MenuItem("Play a seed", choose=partial(self._ask_first, "New game?", ask_for_seed)),
        ]

    def _restart(self, key: str) -> None:
        if key == "r":
            self._ask_first("Retry?", partial(self._begin, self.game.seed))
        elif key == "n" or (key in NEXT_KEYS and self._over):
            self._ask_first("New game?", self._begin)

    def _escape(self) -> None:
        self._ask_first("Leave?", super()._escape, self._is_saved)

    def _ask_first(self, title: str, act: Callable[[], object], harmless: bool = False) -> None:
        if self._actions and not (self._over or harmless):
            self.open(question(title, "This game is not over yet.", act))
        else:
            act()

    def _begin(self, seed: int | None = None) -> None:
        self.finish()
        self.env.reset(seed=or_new(seed))
        self._take_controls(())
