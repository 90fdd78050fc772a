"""Watching an agent's episode or a replay, by itself, over a game or as a film."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

from ninja_env.app.dialogs import BACK
from ninja_env.app.driver import HELP, PAUSE_KEYS, Driver, or_new
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.stack import App, Bookmark, interrupt_on_hangup
from ninja_env.app.timing import KeyRepeat, Metronome
from ninja_env.engine import SettingError
from ninja_env.envs import ninja_env_of
from ninja_env.files import is_same_file
from ninja_env.replays import EpisodeCallback, Recorder, Replay, catch_up, make_env
from ninja_env.replays.films import Controller, Timeline, film_to_gif, replay_controller, step_ms
from ninja_env.ui import FocusChanged, Input, KeyHint, KeyPressed, KeyReleased, Overlay, Playback

_SPEEDS = (0.25, 0.5, 1, 2, 4, 8)
_STRIDES = {"left": -1, "right": 1}
_GEAR_CHANGES = {"down": -1, "up": 1}

_STEERING = KeyHint("←→", "step"), KeyHint("↑↓", "speed")
_RESTART = KeyHint("R", "restart")


class Viewer(Driver):
    """Plays a controller's episode from a bookmark, at whose step it shows any ``comment``.

    The user can pause, step and change speed. Unless it is over another scene, they can take over.
    """

    def __init__(
        self,
        app: App,
        env: gym.Env[Any, Any],
        controller: Controller,
        start: Bookmark,
        keep: EpisodeCallback | None = None,
        comment: str = "",
    ) -> None:
        super().__init__(app, env, keep)
        self._comments = {start.watched: comment}
        self._strides = KeyRepeat(app.now)
        self._gear, self._paused = _SPEEDS.index(1), start.paused
        self._beats: Metronome | None = None
        self._timeline = Timeline(env, start.seed, controller, app.panel.journal)
        self._timeline.seek(start.watched or 0)

    def handle(self, happening: Input) -> None:
        super().handle(happening)
        if self.dialogs or happening == FocusChanged(False):
            self._strides.suspend()

    def advance(self) -> None:
        if (stride := self._strides.take_action()) is not None:
            self._seek(self.game.steps + stride)
        elif (clock := self._clock()) and clock.take_beat():
            self._seek(self.game.steps + 1)

    def time_left(self) -> float:
        clock = self._clock()
        return min(clock.time_left() if clock else math.inf, self._strides.time_left())

    def finish(self) -> None:
        if self._keep is not None and self._timeline.furthest > 0:
            self._keep(self.game.seed, self._timeline.actions_to(self._timeline.furthest))

    def bookmark(self) -> Bookmark | None:
        mark = Bookmark(self.env.preset.id, self.game.seed, (), self.game.steps, self._paused)
        return None if self._timeline.at_end or self.app.is_nested else mark

    def _all_keys(self) -> tuple[KeyHint, ...]:
        keys = (*_STEERING, KeyHint("P", "pause, play"), _RESTART)
        return keys if self.app.is_nested else (*keys, KeyHint("T", "take over"))

    def _own_overlay(self) -> Overlay:
        timeline, speed = self._timeline, f"{_SPEEDS[self._gear]:g}x"
        pace, verb = (f"paused, {speed}", "play") if self._paused else (speed, "pause")
        return Overlay(
            keys=(*_STEERING, KeyHint("P", verb), BACK if self.app.is_nested else HELP),
            banner=timeline.banner((KeyHint("←", "rewind"), _RESTART, self._escape_hint)),
            playback=Playback(timeline.controller.name, pace, timeline.step, timeline.length),
            readout=timeline.readout,
            prompt=self._comments.get(timeline.step, ""),
        )

    def _react(self, happening: Input) -> None:
        super()._react(happening)
        match happening:
            case KeyPressed("t") if not (self.game.over or self.app.is_nested):
                self.app.panel.echo(f"You take over after step {self.game.steps}.")
                so_far = self._timeline.actions_to(self.game.steps)
                self.app.scenes[-1] = KeyboardPlay(self.app, self.env, None, so_far, self._keep)
            case KeyPressed(key) if key in _STRIDES:
                self._paused = True
                self._strides.press(_STRIDES[key])
                self.advance()
            case KeyReleased(key) if key in _STRIDES:
                self._strides.release(_STRIDES[key])
            case KeyPressed(key) if key in _GEAR_CHANGES:
                self._gear = min(max(self._gear + _GEAR_CHANGES[key], 0), len(_SPEEDS) - 1)
                self._beats = None
            case KeyPressed(key) if key in PAUSE_KEYS:
                self._paused = not self._paused
            case KeyPressed("r"):
                self._seek(0)
                self._beats = None

    def _clock(self) -> Metronome | None:
        """Return the clock while it plays. It starts on demand, so that its first beat is whole."""
        if self._paused or self.dialogs or self._timeline.at_end:
            self._beats = None
        elif self._beats is None:
            self._beats = Metronome(step_ms(self.game) / 1000 / _SPEEDS[self._gear], self.app.now)
            self._beats.start()
        return self._beats

    def _seek(self, step: int) -> None:
        before = self.game.steps
        self._timeline.seek(step)
        if self.game.steps == before + 1:
            self._sound_the_step()
        self.app.panel.show(self.game, self._timeline.title)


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

    @classmethod
    def of_replay(cls, name: str, replay: Replay) -> Clip:
        episode = replay.setup.env_id, replay.setup.keywords, replay.seed
        return cls(*episode, lambda _env: replay_controller(name, replay.actions))

    def watch(self, app: App, record: Path | None = None) -> None:
        """Show it over the scene that is open, or else as a program's first scene."""
        env = make_env(self.env_id, self.keywords, "human")
        keep = self._keeper(app.visitor.own(record))
        step, comment = self.moment or (0, "")
        start = None if app.scenes else app.resumed
        start = start or Bookmark(self.env_id, or_new(self.seed), (), step, bool(self.moment))
        if start.watched is None:  # The user had taken over.
            catch_up(ninja_env_of(env).game, start.seed, start.actions)
            app.open(KeyboardPlay(app, env, None, start.actions, keep))
        else:
            app.open(Viewer(app, env, self.controller(env), start, keep, comment))

    def film(self, gif: Path, record: Path | None) -> None:
        """Write it as a GIF."""
        if record and is_same_file(gif, record):
            raise SettingError(f"--gif and --record are both {gif}: give each its own file.")
        with closing(make_env(self.env_id, self.keywords)) as env, interrupt_on_hangup():
            keep, controller = self._keeper(record), self.controller(env)
            print(f"Wrote {gif}: {film_to_gif(env, or_new(self.seed), controller, gif, keep)}")

    def _keeper(self, record: Path | None) -> EpisodeCallback | None:
        return Recorder(record, self.env_id, self.keywords).keep if record else None
