"""Filming an episode, which needs no display."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import Game
from ninja_env.replays import FRAME_MS, EpisodeCallback, save_gif
from ninja_env.replays.films.controllers import Controller, Decision
from ninja_env.replays.films.timeline import Timeline
from ninja_env.ui import Journal, Look, Overlay, Playback, Screen

_ANIMATED_FRAME_MS = 50


def film_episode(
    env: gym.Env[Any, Any], seed: int | None, act: Callable[[Any], Any]
) -> Iterator[NDArray[np.uint8]]:
    """Yield a frame of the start, one of each step, and one with the ending's banner.

    The episode is played as the frames are taken, so a long one need not fit in memory. They are
    ``rgb_array`` frames with a running log, and need no display.
    """
    controller = Controller("", lambda observation: Decision(act(observation)))
    yield from _frames(Timeline(env, seed, controller, Journal()), animated=False)


def film_to_gif(
    env: gym.Env[Any, Any],
    seed: int | None,
    controller: Controller,
    path: str | os.PathLike[str],
    keep: EpisodeCallback | None = None,
) -> str:
    """Film an episode with animation and the agent's readout. Return its seed and its ending."""
    timeline = Timeline(env, seed, controller, Journal())
    save_gif(_frames(timeline, animated=True), path, frame_ms=_ANIMATED_FRAME_MS)
    if keep is not None:
        keep(timeline.game.seed, timeline.actions_to(timeline.furthest))
    ending = timeline.banner()
    assert ending is not None
    return " ".join([f"seed {timeline.game.seed}.", *ending.text.splitlines()])


def step_ms(game: Game) -> int:
    """Return how long a step is shown at normal speed, which is one tick in a real-time game."""
    return game.tick_ms or FRAME_MS


def _frames(timeline: Timeline, *, animated: bool) -> Iterator[NDArray[np.uint8]]:
    screen, name, game = Screen(timeline.title), timeline.controller.name, timeline.game
    per_step = max(1, step_ms(game) // _ANIMATED_FRAME_MS) if animated else 1

    def frame(now: float, ending: bool = False) -> NDArray[np.uint8]:
        overlay = Overlay(
            banner=timeline.banner() if ending else None,
            playback=Playback(name, "", timeline.step, timeline.length) if name else None,
            readout=timeline.readout,
        )
        return screen.frame(game, timeline.journal.lines, overlay, now)

    while True:
        now = timeline.step * step_ms(game) / 1000
        if animated:
            screen.animator.watch(game, now, Look())
        for part in range(1, per_step + 1):
            yield frame(now + part * _ANIMATED_FRAME_MS / 1000)
        if timeline.at_end:
            break
        timeline.seek(timeline.step + 1)
    later = now + (per_step + 1) * _ANIMATED_FRAME_MS / 1000
    while screen.animator.is_moving(later):
        yield frame(later)
        later += _ANIMATED_FRAME_MS / 1000
    yield frame(later, ending=True)
