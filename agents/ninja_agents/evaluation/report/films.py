"""Parts of evaluated episodes, as GIFs."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import Episode
from ninja_env import SettingError

_FRAME_MS = 250


def why_no_films() -> str:
    """Return what keeps this installation from drawing, or an empty string if nothing does."""
    try:
        importlib.import_module("ninja_env.ui")
    except SettingError as error:
        return str(error)
    return ""


def film(conditions: Conditions, row: Episode, first: int, last: int) -> bytes:
    """Return a GIF of an episode from step ``first`` to step ``last``, or no bytes if it cannot."""
    from ninja_env.replays import save_gif

    if why_no_films():
        return b""
    with TemporaryDirectory() as folder:
        path = Path(folder, "film.gif")
        save_gif(_frames(conditions, row, range(max(0, first), last + 1)), path, frame_ms=_FRAME_MS)
        return path.read_bytes()


def _frames(conditions: Conditions, row: Episode, steps: range) -> Iterator[NDArray[np.uint8]]:
    from ninja_env.replays.films import ReplayController, Timeline
    from ninja_env.ui import Journal, Overlay, Playback, Screen

    journal = Journal()
    with conditions.make_env() as env:
        timeline = Timeline(env, row.seed, ReplayController(row.agent, row.actions), journal)
        screen = Screen(timeline.title)
        for step in steps:
            timeline.seek(step)
            overlay = Overlay(playback=Playback(row.agent, "", step, row.steps))
            # Frames are drawn at double size, and are halved here to fit the page.
            yield screen.frame(timeline.game, journal.lines, overlay)[::2, ::2]
