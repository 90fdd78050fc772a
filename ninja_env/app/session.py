"""Keyboard play as ``ninja-env play`` offers it: saved as it goes, ranked and reviewed."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ninja_env.app.dialogs import BACK, Choice, MenuDialog
from ninja_env.app.driver import Driver
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.stack import App, Bookmark
from ninja_env.app.timing import Metronome
from ninja_env.app.viewer import Clip, catch_up
from ninja_env.engine import SettingError
from ninja_env.envs import STEP_LIMIT, NinjaEnv, find_preset
from ninja_env.files import is_same_file
from ninja_env.replays import (
    BestResults,
    Recorder,
    Run,
    SaveFile,
    Setup,
    Transcript,
    headline,
    read_save,
    usual_save,
)
from ninja_env.replays.films import ending_banner, replay_controller
from ninja_env.ui import Input, KeyHint, KeyPressed, Line, Menu, MenuItem, Overlay

AUTOSAVE_S = 2.0
REVIEW_DELAY_S = 0.8
"""The review waits until the last animation is over, since it can take a moment."""

_BEST = KeyHint("B", "best results")

_BEST_KEYS = (KeyHint("↑↓", "select"), KeyHint("Enter", "watch"), BACK)
_NO_BEST = "There is nothing here yet. Games count if they are played with the default settings."


class SessionFiles:
    """The save, the recording and the best results. They are checked before a game is played.

    Attributes:
        save: The file of the unfinished game, if it is saved.
        transcript: What makes its replays, unless no replay can hold its settings.
    """

    def __init__(
        self,
        env_id: str,
        keywords: Mapping[str, Any],
        *,
        record: Path | None,
        save: Path | None,
        folder: Path | None = None,
    ) -> None:
        self.best = BestResults(env_id, folder)
        self.transcript = self.save = None
        if save is not None:
            self.transcript = Transcript(env_id, keywords)
            self.save = SaveFile(save, self.transcript)
        else:
            with suppress(SettingError):  # A game that no replay can hold is still played.
                self.transcript = Transcript(env_id, keywords)
        self._recorder = None if record is None else Recorder(record, env_id, keywords)

    def keep(self, seed: int, actions: Sequence[int]) -> None:
        """Save and record a game that has ended or is being left."""
        for file in filter(None, (self.save, self._recorder)):
            file.keep(seed, actions)


class Remark(NamedTuple):
    """A sentence for the banner of a finished game. Its ``key``, if any, shows its ``clip``."""

    text: str
    key: KeyHint | None = None
    clip: Clip | None = None


Critic: TypeAlias = Callable[[Setup, int, Sequence[int]], Sequence[Remark]]
"""Reviews a game's setup, seed and actions. It is passed in, as only the cli imports agents."""


class Session(KeyboardPlay):
    """Saves the game on each new level and soon after each move, and reviews it when it ends."""

    def __init__(
        self,
        env: NinjaEnv,
        seed: int | None,
        files: SessionFiles,
        critic: Critic,
        now: Callable[[], float] = time.monotonic,
        *,
        so_far: Sequence[int] | None = None,
        app: App | None = None,
    ) -> None:
        self._files = files
        self._is_saved = files.save is not None
        self._critic = critic
        self._log_before_clip: tuple[Line, ...] | None = None
        self._autosave = Metronome(AUTOSAVE_S, now)
        self._review = Metronome(REVIEW_DELAY_S, now)
        super().__init__(env, seed, now, keep=files.keep, so_far=so_far, app=app)

    def suspend(self) -> None:
        if self._autosave.running:
            self._save()

    def resume(self) -> None:
        if self._log_before_clip is not None:
            self._panel.journal.rewind(self._game, self._log_before_clip)
        super().resume()

    def advance(self) -> None:
        super().advance()
        if self._autosave.take_beat():
            self._save()
        if self._review.take_beat():
            self._review.stop()
            if (transcript := self._files.transcript) is not None:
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
        save = self._files.save
        try:
            if save is None or save.keep_up(self._game.seed, self._actions):
                self._autosave.stop()
        except OSError as error:
            self._panel.say(f"The game could not be saved: {error.strerror}.")

    def _rank(self) -> None:
        transcript = self._files.transcript
        # Asking first spares a game on a huge map the making of its replay.
        if transcript is None or not transcript.setup.is_usual:
            return
        try:
            self._place = self._files.best.enter(
                transcript.follow(self._game.seed, self._actions)()
            )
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
        keys = (*(remark.key for remark in self._remarks if remark.key), _BEST, *banner.keys)
        return replace(overlay, banner=replace(banner, text=text, keys=keys))

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return (*super()._all_keys(), _BEST)

    def _pause_choices(self) -> list[Choice]:
        *choices, quitting = super()._pause_choices()
        choices.append(Choice(MenuItem("Best results"), self._open_best, closes=False))
        if self._app.scenes[1:]:
            choices.append(Choice(MenuItem("Choose another game"), self._escape))
        if self._is_saved:
            quitting = replace(quitting, item=MenuItem("Save and quit"))
        return [*choices, quitting]

    def _open_best(self) -> None:
        self._open(best_results_dialog(self._files.best, self._show, self._place))

    def _show(self, clip: Clip) -> None:
        self._log_before_clip = tuple(self._panel.journal.lines)
        clip.open(self._app)


def open_game(
    app: App,
    env_id: str,
    keywords: Mapping[str, Any],
    seed: int | None = None,
    *,
    critic: Critic,
    record: Path | None = None,
    save: Path | None = None,
    mark: Bookmark | None = None,
) -> None:
    """Open a `Session`. A saved game is continued, unless a seed or different settings are given.

    A bookmark's game is continued too, but from its save if any, where a window may have played on.
    """
    folder, record, save = app.visitor.folder, app.visitor.own(record), app.visitor.own(save)
    preset = find_preset(env_id)
    if save is None and preset.game.long_game:
        save = usual_save(preset.id, folder)
    if save and record and is_same_file(save, record):
        raise SettingError(f"The save and --record are both {save}: give each its own file.")
    so_far: Sequence[int] = ()
    if mark is not None and (save is None or not mark.actions):
        seed, so_far = mark.seed, mark.actions
    saved = read_save(save, env_id) if save and (seed is None or (mark and mark.actions)) else None
    if saved and mark and seed is not None and saved.seed != mark.seed:
        saved = None
    if saved is not None and keywords:
        # The same command goes on with a save, though a default has changed since.
        kept = {**{k: saved.setup.keywords[k] for k in preset.former_defaults}, **keywords}
        is_same = saved.setup.is_like(kept, saved.seed)
        saved, keywords = (saved, kept) if is_same else (None, keywords)
    elif saved is not None:
        keywords = {name: x for name, x in saved.setup.keywords.items() if name != STEP_LIMIT}
    files = SessionFiles(env_id, keywords, record=record, save=save, folder=folder)

    env = NinjaEnv(env_id, render_mode="human", **keywords)
    if saved is not None:
        seed, so_far = saved.seed, saved.actions
        app.panel.echo(f"Going on from {save}, after step {len(so_far)}.")
    if so_far and seed is not None:
        catch_up(env.game, seed, so_far)
        if files.transcript is not None:  # Following now spares the first save a stutter.
            files.transcript.follow(seed, so_far)
    app.open(Session(env, seed, files, critic, so_far=so_far or None, app=app))


def best_results_dialog(
    best: BestResults, show: Callable[[Clip], object], place: int | None = None
) -> MenuDialog:
    """Return the table, with ``place`` selected. ``show`` is called with a chosen run."""
    choices = [_run_choice(number, run, show) for number, run in enumerate(best.runs(), 1)]
    text, keys = ("", _BEST_KEYS) if choices else (_NO_BEST, (BACK,))
    menu = Menu(f"Best of {best.preset.name}", (), (place or 1) - 1, text, keys)
    return MenuDialog(menu, lambda: choices, ["b"])


def _run_choice(place: int, run: Run, show: Callable[[Clip], object]) -> Choice:
    replay, setup = run.replay, run.replay.setup
    note = f"{ending_banner(run.game).text} Seed {replay.seed} ({setup.split})."
    item = MenuItem(f"{place}. {headline(run.game).capitalize()}", run.date, note)
    controller = lambda _env: replay_controller(f"Number {place}", replay.actions)  # noqa: E731
    clip = Clip(setup.env_id, setup.keywords, replay.seed, controller)
    return Choice(item, lambda: show(clip), closes=False)
