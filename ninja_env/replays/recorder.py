"""Saving what is played, for ``--record``."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from ninja_env.engine import SettingError
from ninja_env.files import check_writable, free_name, remove_drafts
from ninja_env.replays.replay import Replay
from ninja_env.replays.setups import Setup

EpisodeCallback: TypeAlias = Callable[[int, Sequence[int]], None]
"""A function that is called with the seed and the actions of each episode that was played."""


class Recorder:
    """Saves the latest episode in one file. What the file held is moved to a numbered name.

    The constructor checks the path and the settings, so that a mistake in them shows before the
    game is played.
    """

    _other_path = "record to another path, such as run.json"

    def __init__(
        self, path: str | os.PathLike[str], env_id: str, settings: Mapping[str, Any]
    ) -> None:
        self._path = Path(path)
        self._setup = Setup.complete(env_id, settings)
        self._check_writable()
        with suppress(OSError):  # A killed game may have left one, and it does no harm.
            remove_drafts(self._path.parent, glob.escape(self._path.name))

    def keep(self, seed: int, actions: Sequence[int]) -> None:
        """Save an episode. If the file cannot be written, print the replay's text instead."""
        replay = self._record(seed, actions)
        try:
            self._store(replay)
        except OSError:
            print(f"Save this as your replay:\n{replay.to_json()}", file=sys.stderr, flush=True)
            raise

    def _record(self, seed: int, actions: Sequence[int]) -> Replay:
        # Keyboard play has no step limit. The file drops the limit only if the episode passed it.
        setup = self._setup.of_episode(seed).allowing(len(actions))
        return Replay.record(setup.env_id, setup.keywords, seed, actions)

    def _store(self, replay: Replay) -> None:
        self._write(replay)
        outcome, steps, _ = replay.result
        print_message(f"Recorded {self._path}: seed {replay.seed}, {outcome} at step {steps}.")

    def _write(self, replay: Replay) -> None:
        """Write the file. If that fails or is interrupted, the earlier one gets its name back."""
        moved = self._move_earlier_file(replay)
        try:
            replay.save(self._path)
        finally:
            self._move_back(moved)

    def _may_replace(self, replay: Replay) -> bool:
        """Whether the replay can overwrite the file without losing anything."""
        content = replay.to_json().encode()
        return self._path.stat().st_size == len(content) and self._path.read_bytes() == content

    def _check_writable(self) -> None:
        path = self._path
        try:
            if os.path.lexists(path) and not path.is_file():
                raise SettingError(f"{path} is not a file: {self._other_path}.")
            check_writable(path)
        except OSError as error:
            raise SettingError(
                f"Cannot write {path} ({error.strerror}): {self._other_path}."
            ) from None

    def _move_earlier_file(self, replay: Replay) -> Path | None:
        path = self._path
        if not path.is_file() or self._may_replace(replay):
            return None
        path.rename(free := free_name(path))
        print_message(f"The earlier {path} is now {free}.")
        return free

    def _move_back(self, moved: Path | None) -> None:
        """Undo `_move_earlier_file`, unless something has taken the file's place."""
        if moved is not None and moved.exists() and not self._path.exists():
            moved.rename(self._path)
            print_message(f"{moved} is {self._path} again.")


def print_message(message: str) -> None:
    """Print a line, ignoring a closed terminal so that the game is still saved."""
    with suppress(OSError):
        print(message, flush=True)
