"""Parts of evaluated episodes, as GIFs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import Episode

_FRAME_MS = 250


def film(conditions: Conditions, row: Episode, first: int, last: int) -> bytes:
    """Return a GIF of an episode from step ``first`` to step ``last``."""
    from ninja_env.replays import save_gif

    with TemporaryDirectory() as folder:
        path = Path(folder, "film.gif")
        save_gif(_frames(conditions, row, range(max(0, first), last + 1)), path, frame_ms=_FRAME_MS)
        return path.read_bytes()


def _frames(conditions: Conditions, row: Episode, steps: range) -> Iterator[NDArray[np.uint8]]:
    from ninja_env.replays.films import ReplayController, Timeline
    from ninja_env.ui import Journal, Overlay, Playback, Screen

    journal, screen = Journal(), Screen()
    with conditions.make_env() as env:
        timeline = Timeline(env, row.seed, ReplayController(row.agent, row.actions), journal)
        for step in steps:
            timeline.seek(step)
            overlay = Overlay(playback=Playback(row.agent, "", step, row.steps))
            # Frames are drawn at double size, and are halved here to fit the page.
            yield screen.frame(timeline.game, journal.lines, overlay)[::2, ::2]
