"""Choosing the losses and the mistakes that are worth watching, and filming them."""

from __future__ import annotations

import importlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ninja_agents.evaluation.conditions import OBSERVATION_KEYWORDS, Conditions
from ninja_agents.evaluation.episode import Episode
from ninja_env import SettingError

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation

_FRAME_MS = 250
_MOST_PER_AGENT = 3
_MOST_FILMS = 12
_COST_DIGITS = 9


class Failure(NamedTuple):
    """A lost episode, and how many other agents won its seed."""

    row: Episode
    won_by_others: int


def worst_failures(episodes: Evaluation) -> dict[str, list[Failure]]:
    """Choose each agent's worst losses.

    A loss is worse if more of the other agents won its seed, and then if its return is lower. Each
    of the agent's commonest causes is shown once before any is shown twice. An agent that never
    lost is left out, and every other agent gets at least one.
    """
    winners = Counter(row.seed for row in episodes.rows if row.won)
    count = max(1, min(_MOST_PER_AGENT, _MOST_FILMS // len(episodes.sources)))
    chosen = {}
    for name, rows in episodes.rows_by_agent.items():
        lost = [row for row in rows if not row.won and row.steps]
        lost.sort(key=lambda row: (-winners[row.seed], row.total_reward, row.seed))
        causes = Counter(row.cause for row in lost).most_common(count)
        picks = [next(row for row in lost if row.cause == cause) for cause, _ in causes]
        picks += [row for row in lost[:count] if row not in picks]
        if picks:
            chosen[name] = [Failure(row, winners[row.seed]) for row in picks[:count]]
    return chosen


def costliest_moves(episodes: Evaluation) -> list[Episode]:
    """Return each agent's episode with its costliest move. A tie goes to the first episode."""
    erring = ([row for row in rows if row.costliest] for rows in episodes.rows_by_agent.values())
    return [max(rows, key=_cost) for rows in erring if rows]


def _cost(row: Episode) -> float:
    return 0.0 if row.costliest is None else round(row.costliest.cost, _COST_DIGITS)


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
    from ninja_env.replays import make_env
    from ninja_env.replays.films import Timeline, replay_controller
    from ninja_env.ui import Journal, Overlay, Playback, Screen

    journal = Journal()
    # An agent may have had actions that the evaluation's ``spaces_of`` lacks.
    rules = {k: x for k, x in conditions.keywords.items() if k not in OBSERVATION_KEYWORDS}
    with make_env(conditions.preset.id, {**rules, "obs_mode": "grid"}) as env:
        timeline = Timeline(env, row.seed, replay_controller(row.agent, row.actions), journal)
        screen = Screen(timeline.title)
        for step in steps:
            timeline.seek(step)
            overlay = Overlay(playback=Playback(row.agent, "", step, row.steps))
            # Frames are drawn at double size, and are halved here to fit the page.
            yield screen.frame(timeline.game, journal.lines, overlay)[::2, ::2]
