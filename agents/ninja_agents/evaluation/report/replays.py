"""The episodes that are worth watching: their films, their replay files and their commands."""

from __future__ import annotations

import importlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ninja_agents.evaluation.conditions import OBSERVATION_KEYWORDS, Conditions, Limits
from ninja_agents.evaluation.episode import Episode
from ninja_env import SettingError
from ninja_env.replays import Replay, Setup, make_env
from ninja_env.shell import shell_command

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation

_FRAME_MS = 250
_MOST_PER_AGENT = 3
_MOST_FILMS = 12
_COST_DIGITS = 9
_LONGEST_SLUG = 40
_LONGEST_COMMAND = 4000


def worst_failures(evaluation: Evaluation) -> dict[str, list[tuple[Episode, int]]]:
    """Choose each agent's worst losses, each with the number of agents that won its seed.

    A loss is worse if more of the other agents won its seed, and then if its return is lower. Each
    of the agent's commonest causes is shown once before any is shown twice. An agent that never
    lost is left out, and every other agent gets at least one.
    """
    winners = Counter(row.seed for row in evaluation.rows if row.won)
    count = max(1, min(_MOST_PER_AGENT, _MOST_FILMS // len(evaluation.sources)))
    chosen = {}
    for name, rows in evaluation.rows_by_agent.items():
        lost = [row for row in rows if not row.won and row.steps]
        lost.sort(key=lambda row: (-winners[row.seed], row.total_reward, row.seed))
        causes = Counter(row.cause for row in lost).most_common(count)
        picks = [next(row for row in lost if row.cause == cause) for cause, _ in causes]
        picks += [row for row in lost[:count] if row not in picks]
        if picks:
            chosen[name] = [(row, winners[row.seed]) for row in picks[:count]]
    return chosen


def costliest_moves(evaluation: Evaluation) -> Iterator[tuple[Episode, int]]:
    """Yield each agent's episode with its costliest move, and its step. The first wins a tie."""
    for rows in evaluation.rows_by_agent.values():
        if moves := [(row, row.costliest) for row in rows if row.costliest]:
            row, move = max(moves, key=lambda each: round(each[1].cost, _COST_DIGITS))
            yield row, move.step


class ReplayFolder:
    """Saves replays in ``draft``, if there is one. The commands look for them in ``folder``.

    Attributes:
        setup: ``None`` if a user's own game has a setting that a replay cannot store.
    """

    def __init__(self, evaluation: Evaluation, draft: Path | None, folder: Path) -> None:
        self._conditions, self._draft, self._folder = evaluation.conditions, draft, folder
        # Two names can have the same slug, so the number keeps their files apart.
        self._prefixes = {x: slug_of(n, x) for n, x in enumerate(evaluation.rows_by_agent, 1)}
        self.setup = None
        with suppress(SettingError):
            self.setup = Setup.complete(self._conditions.env_id, self._conditions.keywords)

    def path(self, row: Episode) -> Path:
        return self._folder / f"{self._prefixes[row.agent]}-seed-{row.seed}.json"

    def save(self, row: Episode) -> Replay:
        rules = self._conditions if self.setup is None else self.setup.of_episode(row.seed)
        replay = Replay.record(self._conditions.env_id, rules.keywords, row.seed, row.actions)
        if self._draft is not None:
            replay.save(self._draft / self.path(row).name)
        return replay

    def command(self, row: Episode) -> str:
        """Return the shell command that shows an episode's replay."""
        env_id = self._conditions.env_id
        return _command(["replay", *(["--env", env_id] if ":" in env_id else [])], self.path(row))


def watch_command(evaluation: Evaluation, row: Episode) -> str | None:
    """Return the shell command that makes the agent play the episode again.

    The result is ``None`` for an agent that was passed as an object, which a command cannot name,
    for an isolated agent, which has another seed, for a language model, which costs money and may
    reply otherwise, and for maps that are too long to type.
    """
    spec = next(spec for spec in evaluation.sources if spec.name == row.agent)
    if spec.spelling is None or spec.model:
        return None
    conditions = evaluation.conditions
    words = ["watch", "--env", conditions.env_id, "--split", conditions.split]
    words += ["--seed", str(row.seed), *(["--greedy"] if conditions.greedy else [])]
    own = conditions.observation_for(spec)
    for name, value in conditions.arguments.items():
        if name not in own:
            words += ["--set", f"{name}={value}"]
    command = _command(words, spec.spelling)
    return command if len(command) <= _LONGEST_COMMAND else None


def trial_command(conditions: Conditions, file: str) -> str:
    """Return the shell command with which a student evaluates a submission alone."""
    words = ["evaluate", "--isolate", "--env", conditions.env_id, *["--greedy"] * conditions.greedy]
    for name, limit in vars(conditions.limits or Limits()).items():
        if limit != getattr(Limits, name):
            words += [f"--{name.replace('_', '-')}", f"{limit:.10g}"]
    for name, value in conditions.arguments.items():
        is_map = name in ("level", "level_set")  # It may be secret, or in a file of the teacher's.
        words += ["--level", "YOUR_TEACHERS_MAP"] if is_map else ["--set", f"{name}={value}"]
    return _command(words, file)


def _command(words: list[str], operand: str | Path) -> str:
    ending = ["--", str(operand)] if str(operand).startswith("-") else [str(operand)]
    return shell_command(["ninja-env", *words, *ending])


def slug_of(number: int, name: str) -> str:
    letters = re.sub(r"[^A-Za-z0-9_]+", "-", name)[-_LONGEST_SLUG:].strip("-")
    return f"{number}-{letters or 'agent'}"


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
