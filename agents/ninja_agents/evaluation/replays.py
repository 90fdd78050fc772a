"""The replay files of evaluated episodes, and the commands that show them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from os import PathLike, fsdecode
from pathlib import Path
from typing import Any

import numpy as np

from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.isolation import IsolatedSource
from ninja_agents.evaluation.summary import OBSERVATION_KEYWORDS
from ninja_env import SettingError
from ninja_env.replays import Replay, Setup
from ninja_env.shell import shell_command

_LONGEST_SLUG = 40
_LONGEST_COMMAND = 4000


class ReplayFolder:
    """The folder for an evaluation's replays.

    Attributes:
        possible: False if a user's own game has a setting that a replay cannot store.
    """

    def __init__(self, episodes: EpisodeTable, draft: Path, folder: Path) -> None:
        """The files are written to ``draft``, and the commands look for them in ``folder``."""
        self._conditions = episodes.conditions
        self._draft = draft
        self._folder = folder
        # Two names can have the same slug, so the number keeps their files apart.
        self._prefixes = {
            source.name: f"{number}-{slug_of(source.name)}"
            for number, source in enumerate(episodes.sources, 1)
        }
        try:
            self._setup = Setup.complete(self._conditions.env_id, self._conditions.keywords)
            self.possible = True
        except SettingError:
            self.possible = False

    def path(self, row: Episode) -> Path:
        return self._folder / f"{self._prefixes[row.agent]}-seed-{row.seed}.json"

    def save(self, row: Episode) -> Replay:
        """Write an episode's replay file."""
        conditions = self._conditions
        keywords = (
            self._setup.of_episode(row.seed).keywords if self.possible else conditions.keywords
        )
        replay = Replay.record(conditions.env_id, keywords, row.seed, row.actions)
        replay.save(self._draft / self.path(row).name)
        return replay

    def command(self, row: Episode) -> str:
        """Return the shell command that shows an episode's replay."""
        env_id = self._conditions.env_id
        own_game = ["--env", env_id] if ":" in env_id else []
        return shell_command(["ninja-env", "replay", *own_game, *_operand(str(self.path(row)))])


def watch_command(episodes: EpisodeTable, row: Episode) -> str | None:
    """Return the shell command that makes the agent play the episode again.

    The result is ``None`` for an agent that was passed as an object, which a command cannot name,
    for an isolated agent, which has another seed, and for maps that are too long to type.
    """
    source = next(source for source in episodes.sources if source.name == row.agent)
    if source.spelling is None or isinstance(source, IsolatedSource):
        return None
    conditions = episodes.conditions
    words = ["ninja-env", "watch", "--env", conditions.env_id, "--split", conditions.split]
    words += ["--seed", str(row.seed), *(["--greedy"] if conditions.greedy else [])]
    for name, value in asked_settings(episodes).items():
        if name not in source.observation:
            words += ["--set", f"{name}={value}"]
    command = shell_command([*words, *_operand(source.spelling)])
    return command if len(command) <= _LONGEST_COMMAND else None


def trial_command(episodes: EpisodeTable) -> str:
    """Return the shell command with which a student evaluates a submission alone."""
    conditions = episodes.conditions
    words = ["ninja-env", "evaluate", "--isolate", "--env", conditions.env_id]
    for name, value in asked_settings(episodes).items():
        if name in OBSERVATION_KEYWORDS:  # The others may name files that only the teacher has.
            words += ["--set", f"{name}={value}"]
    return shell_command([*words, *_operand(episodes.sources[0].name)])


def asked_settings(episodes: EpisodeTable) -> dict[str, str]:
    """Return the settings that the caller gave, with their values as ``--set`` takes them."""
    return {name: as_argument(value) for name, value in episodes.conditions.settings.items()}


def as_argument(value: Any) -> str:
    if isinstance(value, str | Path):
        return str(value)
    if isinstance(value, Mapping):  # A legend's keys may be NumPy's numbers.
        value = {key if isinstance(key, str) else str(_plain(key)): x for key, x in value.items()}
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    """Return a path, bytes, or any library's array or number as a value that JSON can hold."""
    if isinstance(value, PathLike | bytes):
        return fsdecode(value)
    return np.asarray(value).tolist()


def _operand(text: str) -> list[str]:
    return ["--", text] if text.startswith("-") else [text]


def slug_of(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", name)[-_LONGEST_SLUG:].strip("-") or "agent"
