"""Watching an agent's episode or a replay, by itself, over a game or as a film."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium as gym

from ninja_env.app.dialogs import BACK
from ninja_env.app.driver import HELP, PAUSE_KEYS, Driver, or_new
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.stack import App, Bookmark, interrupt_on_hangup
from ninja_env.app.timing import KeyRepeat, Metronome
from ninja_env.engine import Game, SettingError
from ninja_env.envs import ninja_env_of
from ninja_env.files import is_same_file
from ninja_env.replays import EpisodeCallback, Recorder, make_env
from ninja_env.replays.films import Controller, Timeline, film_to_gif, step_ms
from ninja_env.ui import (
    FocusChanged,
    Input,
    KeyHint,
    KeyPressed,
    KeyReleased,
    Overlay,
    Playback,
)

_SPEEDS = (0.25, 0.5, 1, 2, 4, 8)
_STRIDES = {"left": -1, "right": 1}
_GEAR_CHANGES = {"down": -1, "up": 1}

_STEP = KeyHint("←→", "step")
_SPEED = KeyHint("↑↓", "speed")
_REWIND = KeyHint("←", "rewind")
_RESTART = KeyHint("R", "restart")
_TAKE_OVER = KeyHint("T", "take over")


class Viewer(Driver):
    """Plays a controller's episode. The user can pause, step, change speed or take over."""

    def __init__(
        self,
        env: gym.Env[Any, Any],
        seed: int | None,
        controller: Controller,
        now: Callable[[], float] = time.monotonic,
        *,
        keep: EpisodeCallback | None = None,
        app: App | None = None,
        step: int = 0,
        paused: bool = False,
    ) -> None:
        super().__init__(env, now, keep, app)
        self._timeline = Timeline(env, or_new(seed), controller, self._panel.journal)
        self._strides = KeyRepeat(now)
        self._gear = _SPEEDS.index(1)
        self._paused = paused
        self._beats: Metronome | None = None
        self._timeline.seek(step)

    def bookmark(self) -> Bookmark | None:
        mark = Bookmark(self._env.preset.id, self._game.seed, (), self._timeline.step, self._paused)
        return None if self._timeline.at_end else mark

    def _react(self, happening: Input) -> Driver:
        match happening:
            case KeyPressed("t") if not self._game.over:
                return self._hand_over()
            case KeyPressed(key):
                self._press(key)
            case KeyReleased(key) if key in _STRIDES:
                self._strides.release(_STRIDES[key])
            case FocusChanged(False):
                self._strides.suspend()
        return self

    def _set_clock(self) -> None:
        if self._dialogs:
            self._strides.suspend()
            self._beats = None

    def advance(self) -> None:
        if (stride := self._strides.take_action()) is not None:
            self._seek(self._timeline.step + stride)
        elif self._playing and self._clock().take_beat():
            self._seek(self._timeline.step + 1)

    def time_left(self) -> float:
        until_beat = self._clock().time_left() if self._playing else math.inf
        return min(until_beat, self._strides.time_left())

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return (_STEP, _SPEED, KeyHint("P", "pause, play"), _RESTART, _TAKE_OVER)

    def _own_overlay(self) -> Overlay:
        timeline = self._timeline
        pause = KeyHint("P", "play" if self._paused else "pause")
        speed = f"{_SPEEDS[self._gear]:g}x"
        pace = f"paused, {speed}" if self._paused else speed
        return Overlay(
            keys=(_STEP, _SPEED, pause, HELP),
            banner=timeline.banner((_REWIND, _RESTART, self._escape_hint)),
            playback=Playback(timeline.controller.name, pace, timeline.step, timeline.length),
            readout=timeline.readout,
        )

    def finish(self) -> None:
        timeline = self._timeline
        if self._keep is not None and timeline.furthest > 0:
            self._keep(self._game.seed, timeline.actions_to(timeline.furthest))

    @property
    def _playing(self) -> bool:
        return not (self._paused or self._dialogs or self._timeline.at_end)

    def _clock(self) -> Metronome:
        """Return the clock, started on demand so that a full beat follows any key press."""
        if self._beats is None:
            self._beats = Metronome(step_ms(self._game) / 1000 / _SPEEDS[self._gear], self._now)
            self._beats.start()
        return self._beats

    def _press(self, key: str) -> None:
        self._beats = None
        if key in _STRIDES:
            self._paused = True
            self._strides.press(_STRIDES[key])
            self.advance()
        elif key in _GEAR_CHANGES:
            self._gear = min(max(self._gear + _GEAR_CHANGES[key], 0), len(_SPEEDS) - 1)
        elif key in PAUSE_KEYS:
            self._paused = not self._paused
        elif key == "r":
            self._seek(0)

    def _seek(self, step: int) -> None:
        before = self._timeline.step
        self._timeline.seek(step)
        if self._timeline.step == before + 1:
            self._sound_the_step()
        self._panel.show(self._game, self._timeline.title)

    def _hand_over(self) -> Driver:
        step = self._timeline.step
        self._panel.echo(f"You take over after step {step}.")
        so_far = self._timeline.actions_to(step)
        return KeyboardPlay(self._env, now=self._now, keep=self._keep, so_far=so_far, app=self._app)


@dataclass(frozen=True)
class Clip:
    """An episode to be watched.

    Attributes:
        controller: Makes the controller for the env that shows it.
        moment: The step at which it opens paused, and a comment on that step.
    """

    env_id: str
    keywords: Mapping[str, Any]
    seed: int | None
    controller: Callable[[gym.Env[Any, Any]], Controller]
    moment: tuple[int, str] | None = None

    def open(self, app: App) -> None:
        """Show it over the scene that is open, until the user presses Esc."""
        app.open(_ClipViewer(make_env(self.env_id, self.keywords, "human"), self, app))

    def watch(self, app: App, record: Path | None) -> None:
        """Open it as a program's first scene, in which the user may take over."""
        env, mark = make_env(self.env_id, self.keywords, "human"), app.resumed
        keep = self._keeper(app.visitor.own(record))
        if mark is not None and mark.watched is None:
            catch_up(ninja_env_of(env).game, mark.seed, mark.actions)
            app.open(KeyboardPlay(env, keep=keep, so_far=mark.actions, app=app))
        else:
            mark = mark or Bookmark(self.env_id, or_new(self.seed))
            place: dict[str, Any] = {"step": mark.watched or 0, "paused": mark.paused}
            app.open(Viewer(env, mark.seed, self.controller(env), keep=keep, app=app, **place))

    def film(self, gif: Path, record: Path | None) -> None:
        """Write it as a GIF."""
        if record and is_same_file(gif, record):
            raise SettingError(f"--gif and --record are both {gif}: give each its own file.")
        with closing(make_env(self.env_id, self.keywords)) as env, interrupt_on_hangup():
            keep, controller = self._keeper(record), self.controller(env)
            print(f"Wrote {gif}: {film_to_gif(env, or_new(self.seed), controller, gif, keep)}")

    def _keeper(self, record: Path | None) -> EpisodeCallback | None:
        return Recorder(record, self.env_id, self.keywords).keep if record else None


def catch_up(game: Game, seed: int, actions: Sequence[int]) -> None:
    """Play an episode's first actions unseen."""
    game.reset(seed)
    for action in actions:
        game.step(action)


class _ClipViewer(Viewer):
    def __init__(self, env: gym.Env[Any, Any], clip: Clip, app: App) -> None:
        step = clip.moment[0] if clip.moment else 0
        super().__init__(env, clip.seed, clip.controller(env), app=app, step=step)
        self._moment = clip.moment
        self._paused = clip.moment is not None

    def bookmark(self) -> None:
        return None

    def _own_overlay(self) -> Overlay:
        overlay = super()._own_overlay()
        step, comment = self._moment or (None, "")
        prompt = comment if step == self._timeline.step else ""
        return replace(overlay, keys=(*overlay.keys[:-1], BACK), prompt=prompt)

    def _all_keys(self) -> tuple[KeyHint, ...]:
        return tuple(hint for hint in super()._all_keys() if hint != _TAKE_OVER)

    def _hand_over(self) -> Driver:
        return self
