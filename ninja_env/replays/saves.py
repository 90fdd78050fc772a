"""Keeping what is played: recordings, and saves, which are the replays of unfinished games."""

from __future__ import annotations

import glob
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import click

from ninja_env.engine import DIED, UNFINISHED, WON, SettingError
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, find_preset
from ninja_env.files import check_writable, free_name, remove_drafts, write_bytes
from ninja_env.replays.replay import Replay, ReplayMismatchError
from ninja_env.replays.setups import Setup
from ninja_env.replays.trajectory import Playthrough, hash_of

EpisodeCallback: TypeAlias = Callable[[int, Sequence[int]], None]
"""A function that is called with the seed and the actions of each episode that was played."""


class Transcript:
    """Keeps up with a person's game, so that its replay never has to be played from the start.

    Attributes:
        setup: What all its games share. As in any game played by hand, there is no step limit.
    """

    def __init__(self, env_id: str, keywords: Mapping[str, Any]) -> None:
        self.setup = Setup.complete(env_id, {**keywords, STEP_LIMIT: NO_LIMIT})
        self._episode: Playthrough | None = None
        self._seed = 0
        self._actions: tuple[int, ...] = ()
        self._states: list[bytes] = []

    def follow(self, seed: int, actions: Sequence[int]) -> Callable[[], Replay]:
        """Play the actions that are new. Return a function that gives the replay up to here.

        The function does the hashing, and touches no game, so another thread may call it.
        """
        setup, played = self.setup.of_episode(seed), tuple(actions)
        # If this call is interrupted, the next one starts afresh.
        episode, self._episode = self._episode, None
        if episode is None or (seed, played[: len(self._actions)]) != (self._seed, self._actions):
            episode = Playthrough(setup, seed)
            self._actions, self._states = (), [episode.start]
        self._states = states = [*self._states, *episode.play(played[len(self._actions) :])]
        self._seed, self._actions, self._episode = seed, played, episode
        result = episode.result
        # hashlib lets the window's thread run only while it hashes a large block.
        return lambda: Replay(
            setup, seed, played, result, hash_of(setup, seed, played, [b"".join(states)])
        )


def print_message(message: str) -> None:
    """Print a line, ignoring a closed terminal so that the game is still saved."""
    with suppress(OSError):
        print(message, flush=True)


def data_folder() -> Path:
    """Return the folder for a person's saved games, best results and settings."""
    import platformdirs

    return platformdirs.user_data_path("ninja-env", appauthor=False, roaming=True)


def file_name_of(env_id: str) -> str:
    """Return a name for an id that every file system accepts."""
    return re.sub(r"[^\w.-]", "-", env_id)


def usual_save(env_id: str, folder: Path | None = None) -> Path:
    """Return the file in which an id's game is saved, unless the user names another."""
    name = f"{file_name_of(env_id)}.json"
    if folder is not None and folder != data_folder():
        return folder / name
    # A save that is already in the configuration folder stays there until its game ends.
    earlier = Path(click.get_app_dir("ninja-env"), name)
    return earlier if earlier.exists() else data_folder() / name


def read_save(path: Path, env_id: str) -> Replay | None:
    """Return the game saved in a file, or ``None`` if there is no file or its game has ended."""
    if not path.exists():
        return None
    fix = f"Move it away, or play with --env {env_id} --seed N, which keeps the file."
    try:
        replay = Replay.load(path, allow_long=True)
        outcome = replay.verify().outcome
    except SettingError as error:
        raise SettingError(f"The saved game cannot be read. {error} {fix}") from None
    except ReplayMismatchError:
        raise SettingError(f"{path} does not play as it was saved. {fix}") from None
    if replay.setup.env_id != find_preset(env_id).id:
        raise SettingError(f"{path} is a game of {replay.setup.env_id}: pass that as --env.")
    return None if outcome in (WON, DIED) else replay


class Recorder:
    """Saves the latest episode in one file. What the file held is moved to a numbered name.

    The constructor checks the path and the settings, so that a mistake in them shows before the
    game is played.
    """

    _advice = "record to another path, such as run.json"

    def __init__(self, path: Path, env_id: str, settings: Mapping[str, Any]) -> None:
        self._path = path
        self._setup = Setup.complete(env_id, settings)
        try:
            if os.path.lexists(path) and not path.is_file():
                raise SettingError(f"{path} is not a file: {self._advice}.")
            check_writable(path)
        except OSError as error:
            raise SettingError(f"Cannot write {path} ({error.strerror}): {self._advice}.") from None
        with suppress(OSError):  # A killed game may have left one, and it does no harm.
            remove_drafts(path.parent, glob.escape(path.name))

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


class SaveFile(Recorder):
    """Saves a game while it is unfinished, and deletes the file when the game ends.

    If the file holds a different game, that one has a numbered name for as long as this one lasts.
    """

    _advice = "pass --save FILE with another path"

    def __init__(self, path: Path, transcript: Transcript) -> None:
        super().__init__(path, transcript.setup.env_id, transcript.setup.keywords)
        self._transcript = transcript
        self._writing: Future[bytes] | None = None
        self._written_game: tuple[int, tuple[int, ...]] | None = None
        self._displaced: Path | None = None

    def keep_up(self, seed: int, actions: Sequence[int]) -> bool:
        """Save an unfinished game in the background. Call this again until it returns true.

        It never waits for the disk, and raises the error of the write before.
        """
        if self._writing is not None and not self._writing.done():
            return False
        writing, self._writing = self._writing, None
        written = None if writing is None else writing.result()
        if writing is not None and self._written_game == (seed, tuple(actions)):
            self._writing = writing
            return True
        self._written_game = seed, tuple(actions)
        replay_so_far = self._transcript.follow(seed, actions)
        # Another window may have saved its own game here in the meantime.
        if self._path.is_file() and self._path.read_bytes() != written:
            self._displaced = self._move_earlier_file(replay_so_far()) or self._displaced

        def write() -> bytes:
            content = replay_so_far().to_json().encode()
            write_bytes(self._path, content)
            return content

        writer = ThreadPoolExecutor(1)
        self._writing = writer.submit(write)
        writer.shutdown(wait=False)
        return False

    def _record(self, seed: int, actions: Sequence[int]) -> Replay:
        return self._transcript.follow(seed, actions)()

    def _store(self, replay: Replay) -> None:
        if self._writing is not None:
            self._writing.exception()  # This waits. The write below makes up for a failure.
        displaced, self._displaced, self._writing = self._displaced, None, None
        if replay.result.outcome == UNFINISHED:
            self._write(replay)
            print_message(f"Saved in {self._path}.")
        elif self._path.is_file() and self._may_replace(replay):
            self._path.unlink()
        self._move_back(displaced)

    def _may_replace(self, replay: Replay) -> bool:
        try:
            earlier = Replay.load(self._path, allow_long=True)
        except SettingError:
            return False
        return (
            (earlier.setup.env_id, earlier.seed) == (replay.setup.env_id, replay.seed)
            and replay.actions[: len(earlier.actions)] == earlier.actions
            and earlier.setup.is_like(replay.setup.keywords, replay.seed)
        )
