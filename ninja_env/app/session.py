"""Keyboard play as ``ninja-env play`` offers it: saved as it goes, ranked and reviewed."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ninja_env.app.best_dialog import BEST, best_results_dialog
from ninja_env.app.clips import Clip
from ninja_env.app.clock import Metronome
from ninja_env.app.dialogs import Choice
from ninja_env.app.driver import Driver
from ninja_env.app.keeping import Keeping
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.preferences import Preferences
from ninja_env.envs import NinjaEnv
from ninja_env.replays import Setup
from ninja_env.ui import Input, KeyHint, KeyPressed, MenuItem, Overlay

AUTOSAVE_S = 2.0
REVIEW_DELAY_S = 0.8
"""The review waits until the last animation is over, since it can take a moment."""


class Remark(NamedTuple):
    """A sentence for the banner of a finished game. Its ``key``, if any, shows its ``clip``."""

    text: str
    key: KeyHint | None = None
    clip: Clip | None = None


Critic: TypeAlias = Callable[[Setup, int, Sequence[int]], Sequence[Remark]]
"""Reviews a game's setup, seed and actions. It is passed in, as only the cli imports agents."""


class Session(KeyboardPlay):
    """Saves the game on each new level and soon after each move, and reviews it when it ends.

    ``menu_preferences`` are those of the start menu. With them, the pause menu leads back there.
    """

    def __init__(
        self,
        env: NinjaEnv,
        seed: int | None,
        keeping: Keeping,
        critic: Critic,
        now: Callable[[], float] = time.monotonic,
        *,
        so_far: Sequence[int] | None = None,
        menu_preferences: Preferences | None = None,
    ) -> None:
        self._keeping = keeping
        self._critic = critic
        self._from_menu = menu_preferences is not None
        self._autosave = Metronome(AUTOSAVE_S, now)
        self._review = Metronome(REVIEW_DELAY_S, now)
        super().__init__(
            env, seed, now, keep=keeping.keep, so_far=so_far, preferences=menu_preferences
        )

    def advance(self) -> None:
        super().advance()
        if self._autosave.take_beat():
            self._save()
        if self._review.take_beat():
            self._review.stop()
            if (transcript := self._keeping.transcript) is not None:
                self._remarks += self._critic(transcript.setup, self._game.seed, self._actions)

    def time_left(self) -> float:
        return min(super().time_left(), self._autosave.time_left(), self._review.time_left())

    def _take_controls(self, so_far: Sequence[int]) -> None:
        super()._take_controls(so_far)
        self._remarks: list[Remark] = []
        self._place: int | None = None
        self._autosave.stop()
        self._review.stop()

    def _play(self, action: int) -> None:
        level = self._game.dungeon
        super()._play(action)
        if self._game.over:
            self._autosave.stop()
            self._rank()
            self._review.start()
        elif self._game.dungeon is not level:
            self._autosave.start(0)
        elif not self._autosave.running:
            self._autosave.start()

    def _save(self) -> None:
        save = self._keeping.save
        try:
            if save is None or save.keep_up(self._game.seed, self._actions):
                self._autosave.stop()
        except OSError as error:
            self._panel.say(f"The game could not be saved: {error.strerror}.")

    def _rank(self) -> None:
        try:
            self._place = self._keeping.rank(self._game.seed, self._actions)
        except OSError as error:
            self._panel.say(f"The result could not be kept: {error.strerror}.")
        if self._place == 1:
            self._remarks.append(Remark("That is your best result!"))
        elif self._place is not None:
            self._remarks.append(Remark(f"That is number {self._place} of your best results."))

    def _react(self, happening: Input) -> Driver:
        if happening == KeyPressed("b"):
            self._open_best()
        for _, hint, clip in self._remarks:
            if hint and clip and happening == KeyPressed(hint.key.lower()):
                self._show(clip)
        return super()._react(happening)

    def _own_overlay(self) -> Overlay:
        overlay = super()._own_overlay()
        if (banner := overlay.banner) is None or not self._game.over:
            return overlay
        text = "\n".join([banner.text, *(remark.text for remark in self._remarks)])
        keys = (*(remark.key for remark in self._remarks if remark.key), BEST, *banner.keys)
        return replace(overlay, banner=replace(banner, text=text, keys=keys))

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return (*super()._all_keys(), BEST)

    def _pause_choices(self) -> list[Choice]:
        *choices, quitting = super()._pause_choices()
        choices.append(Choice(MenuItem("Best results"), self._open_best, closes=False))
        if self._from_menu:
            choices.append(Choice(MenuItem("Choose another game"), self._leave))
        if self._keeping.save is not None:
            quitting = replace(quitting, item=MenuItem("Save and quit"))
        return [*choices, quitting]

    def _open_best(self) -> None:
        self._open(best_results_dialog(self._keeping.best, self._show, self._place))

    def _show(self, clip: Clip) -> None:
        if self._autosave.running:
            self._save()
        lines = tuple(self._panel.journal.lines)
        clip.show(self._panel, self.preferences)
        self._panel.journal.rewind(self._game, lines)
        self._env.render()
