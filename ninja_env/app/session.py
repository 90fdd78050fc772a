"""Keyboard play as ``ninja-env play`` offers it: saved as it goes, ranked and reviewed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ninja_env import replays
from ninja_env.app.dialogs import BACK, MenuDialog
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.stack import App, Bookmark
from ninja_env.app.timing import Metronome
from ninja_env.app.viewer import Clip
from ninja_env.engine import SettingError
from ninja_env.envs import STEP_LIMIT, NinjaEnv, find_preset
from ninja_env.files import is_same_file
from ninja_env.replays import BestResults, Recorder, SaveFile, Setup, Transcript
from ninja_env.replays.films import ending_banner
from ninja_env.ui import Input, KeyHint, KeyPressed, Line, Menu, MenuItem, Overlay

AUTOSAVE_S = 2.0
REVIEW_DELAY_S = 0.8
"""The review waits until the last animation is over, since it can take a moment."""

_BEST = KeyHint("B", "best results")
_BEST_KEYS = (KeyHint("↑↓", "select"), KeyHint("Enter", "watch"), BACK)
_NO_BEST = "There is nothing here yet. Games count if they are played with the default settings."


class Remark(NamedTuple):
    """A sentence for the banner of a finished game. Its ``key``, if any, shows its ``clip``."""

    text: str
    key: KeyHint | None = None
    clip: Clip | None = None


Critic: TypeAlias = Callable[[Setup, int, Sequence[int]], Sequence[Remark]]
"""Reviews a game's setup, seed and actions. It is passed in, as only the cli imports agents."""


class Session(KeyboardPlay):
    """Saves the game on each new level and soon after each move, and reviews it when it ends.

    Its files are checked before a game is played.
    """

    def __init__(
        self,
        app: App,
        env_id: str,
        keywords: Mapping[str, Any],
        seed: int | None,
        so_far: Sequence[int],
        critic: Critic,
        record: Path | None,
        save: Path | None,
    ) -> None:
        self._critic, self._is_saved = critic, save is not None
        self._best = BestResults(env_id, app.visitor.folder)
        self._transcript = self._save_file = None
        if save is not None:
            self._transcript = Transcript(env_id, keywords)
            self._save_file = SaveFile(save, self._transcript)
        else:
            with suppress(SettingError):  # A game that no replay can hold is still played.
                self._transcript = Transcript(env_id, keywords)
        self._recorder = None if record is None else Recorder(record, env_id, keywords)
        self._log: tuple[Line, ...] | None = None  # As it was before a clip took its place
        env = NinjaEnv(env_id, render_mode="human", **keywords)
        if so_far and seed is not None:
            replays.catch_up(env.game, seed, so_far)
            if self._transcript is not None:  # Following now spares the first save a stutter.
                self._transcript.follow(seed, so_far)
        super().__init__(app, env, seed, so_far or None, self._keep_in_files)

    def suspend(self) -> None:
        if self._autosave.running:
            self._save()

    def resume(self) -> None:
        if self._log is not None:
            self.app.panel.journal.rewind(self.game, self._log)
        super().resume()

    def advance(self) -> None:
        super().advance()
        if self._autosave.take_beat():
            self._save()
        if self._review.take_beat():
            self._review.stop()
            if self._transcript is not None:
                self._remarks += self._critic(self._transcript.setup, self.game.seed, self._actions)

    def time_left(self) -> float:
        return min(super().time_left(), self._autosave.time_left(), self._review.time_left())

    def _keep_in_files(self, seed: int, actions: Sequence[int]) -> None:
        for file in filter(None, (self._save_file, self._recorder)):
            file.keep(seed, actions)

    def _take_controls(self, so_far: Sequence[int]) -> None:
        super()._take_controls(so_far)
        self._remarks: list[Remark] = []
        self._place: int | None = None
        self._autosave = Metronome(AUTOSAVE_S, self.app.now)
        self._review = Metronome(REVIEW_DELAY_S, self.app.now)

    def play(self, action: int) -> None:
        level = self.game.dungeon
        super().play(action)
        if self.game.over:
            self._autosave.stop()
            self._rank()
            self._review.start()
        elif self.game.dungeon is not level:
            self._autosave.start(0)
        elif not self._autosave.running:
            self._autosave.start()

    def _save(self) -> None:
        try:
            if not self._save_file or self._save_file.keep_up(self.game.seed, self._actions):
                self._autosave.stop()
        except OSError as error:
            self.app.panel.say(f"The game could not be saved: {error.strerror}.")

    def _rank(self) -> None:
        # Asking first spares a game on a huge map the making of its replay.
        if self._transcript is None or not self._transcript.setup.is_usual:
            return
        try:
            self._place = self._best.enter(self._transcript.follow(self.game.seed, self._actions)())
        except OSError as error:
            self.app.panel.say(f"The result could not be kept: {error.strerror}.")
        if self._place == 1:
            self._remarks.append(Remark("That is your best result!"))
        elif self._place is not None:
            self._remarks.append(Remark(f"That is number {self._place} of your best results."))

    def _react(self, happening: Input) -> None:
        if happening == KeyPressed("b"):
            self._open_best()
        for _, hint, clip in self._remarks:
            if hint and clip and happening == KeyPressed(hint.key.lower()):
                self._show(clip)
        super()._react(happening)

    def _own_overlay(self) -> Overlay:
        overlay = super()._own_overlay()
        if (banner := overlay.banner) is None or not self.game.over:
            return overlay
        text = "\n".join([banner.text, *(remark.text for remark in self._remarks)])
        keys = (*(remark.key for remark in self._remarks if remark.key), _BEST, *banner.keys)
        return replace(overlay, banner=replace(banner, text=text, keys=keys))

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return (*super()._all_keys(), _BEST)

    def _pause_items(self) -> list[MenuItem]:
        *items, quitting = super()._pause_items()
        items.append(MenuItem("Best results", choose=self._open_best, closes=False))
        if self.app.is_nested:
            items.append(MenuItem("Choose another game", choose=self._escape))
        return [*items, replace(quitting, label="Save and quit") if self._is_saved else quitting]

    def _open_best(self) -> None:
        self.open(best_results_dialog(self._best, self._show, self._place))

    def _show(self, clip: Clip) -> None:
        self._log = tuple(self.app.panel.journal.lines)
        clip.watch(self.app)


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
        save = replays.usual_save(preset.id, folder)
    if save and record and is_same_file(save, record):
        raise SettingError(f"The save and --record are both {save}: give each its own file.")
    so_far: Sequence[int] = ()
    if mark is not None and (save is None or not mark.actions):
        seed, so_far = mark.seed, mark.actions
    goes_on = seed is None or (mark and mark.actions)
    saved = replays.read_save(save, env_id) if save and goes_on else None
    if saved and mark and seed is not None and saved.seed != mark.seed:
        saved = None
    if saved is not None and keywords:
        # The same command goes on with a save, though a default has changed since.
        kept = {**{k: saved.setup.keywords[k] for k in preset.former_defaults}, **keywords}
        is_same = saved.setup.is_like(kept, saved.seed)
        saved, keywords = (saved, kept) if is_same else (None, keywords)
    elif saved is not None:
        keywords = {name: x for name, x in saved.setup.keywords.items() if name != STEP_LIMIT}
    if saved is not None:
        seed, so_far = saved.seed, saved.actions
        app.panel.echo(f"Going on from {save}, after step {len(so_far)}.")
    app.open(Session(app, env_id, keywords, seed, so_far, critic, record, save))


def best_results_dialog(
    best: BestResults, show: Callable[[Clip], object], place: int | None = None
) -> MenuDialog:
    """Return the table, with ``place`` selected. ``show`` is called with a chosen run."""
    items = []
    for number, run in enumerate(best.runs(), 1):
        label = f"{number}. {replays.headline(run.game).capitalize()}"
        note = f"{ending_banner(run.game).text} Seed {run.replay.seed} ({run.replay.setup.split})."
        watch = partial(show, Clip.of_replay(f"Number {number}", run.replay))
        items.append(MenuItem(label, run.date, note, choose=watch, closes=False))
    text, keys = ("", _BEST_KEYS) if items else (_NO_BEST, (BACK,))
    menu = Menu(f"Best of {best.preset.name}", items, (place or 1) - 1, text, keys)
    return MenuDialog(menu, ["b"])
