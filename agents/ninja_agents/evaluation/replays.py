"""The replay files of evaluated episodes, and the commands that show them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from ninja_agents.evaluation.conditions import as_argument
from ninja_agents.evaluation.episode import Episode
from ninja_env import SettingError
from ninja_env.replays import Replay, Setup
from ninja_env.shell import shell_command

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation

_LONGEST_SLUG = 40
_LONGEST_COMMAND = 4000


class ReplayFolder:
    """The folder for an evaluation's replays.

    Attributes:
        possible: False if a user's own game has a setting that a replay cannot store.
    """

    def __init__(self, episodes: Evaluation, draft: Path, folder: Path) -> None:
        """The files are written to ``draft``, and the commands look for them in ``folder``."""
        self._conditions = episodes.conditions
        self._draft = draft
        self._folder = folder
        # Two names can have the same slug, so the number keeps their files apart.
        self._prefixes = {
            spec.name: f"{number}-{slug_of(spec.name)}"
            for number, spec in enumerate(episodes.sources, 1)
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


def watch_command(episodes: Evaluation, row: Episode) -> str | None:
    """Return the shell command that makes the agent play the episode again.

    The result is ``None`` for an agent that was passed as an object, which a command cannot name,
    for an isolated agent, which has another seed, for a language model, which costs money and may
    reply otherwise, and for maps that are too long to type.
    """
    spec = next(spec for spec in episodes.sources if spec.name == row.agent)
    if spec.spelling is None or spec.model:
        return None
    conditions = episodes.conditions
    words = ["ninja-env", "watch", "--env", conditions.env_id, "--split", conditions.split]
    words += ["--seed", str(row.seed), *(["--greedy"] if conditions.greedy else [])]
    for name, value in asked_settings(episodes).items():
        if name not in spec.observation:
            words += ["--set", f"{name}={value}"]
    command = shell_command([*words, *_operand(spec.spelling)])
    return command if len(command) <= _LONGEST_COMMAND else None


def trial_command(episodes: Evaluation, file: str) -> str:
    """Return the shell command with which a student evaluates a submission alone."""
    conditions = episodes.conditions
    words = ["ninja-env", "evaluate", "--isolate", "--env", conditions.env_id]
    for name, value in asked_settings(episodes).items():
        is_map = name in ("level", "level_set")  # It may be secret, or in a file of the teacher's.
        words += ["--level", "YOUR_TEACHERS_MAP"] if is_map else ["--set", f"{name}={value}"]
    return shell_command([*words, *_operand(file)])


def asked_settings(episodes: Evaluation) -> dict[str, str]:
    """Return the settings that the caller gave, with their values as ``--set`` takes them."""
    return {name: as_argument(value) for name, value in episodes.conditions.settings.items()}


def _operand(text: str) -> list[str]:
    return ["--", text] if text.startswith("-") else [text]


def slug_of(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", name)[-_LONGEST_SLUG:].strip("-") or "agent"
