"""Saved games. A save is the replay of an unfinished episode."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from ninja_env.engine import DIED, UNFINISHED, WON, SettingError
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, find_preset
from ninja_env.replays.recorder import Recorder, print_message
from ninja_env.replays.replay import Replay, ReplayMismatchError


def usual_save(env_id: str) -> Path:
    """Return the file in which an id's game is saved, unless the user names another."""
    import platformdirs

    name = re.sub(r"[^\w.-]", "-", env_id) + ".json"
    # A save that is already in the configuration folder stays there until its game ends.
    earlier = Path(click.get_app_dir("ninja-env"), name)
    folder = platformdirs.user_data_path("ninja-env", appauthor=False, roaming=True)
    return earlier if earlier.exists() else folder / name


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


class SaveFile(Recorder):
    """Saves a game while it is unfinished, and deletes the file when the game ends.

    If the file holds a different game, that one is first moved to a numbered name.
    """

    _other_path = "pass --save FILE with another path"

    def __init__(self, path: Path, env_id: str, settings: Mapping[str, Any]) -> None:
        super().__init__(path, env_id, {**settings, STEP_LIMIT: NO_LIMIT})

    def _store(self, replay: Replay) -> None:
        if replay.result.outcome == UNFINISHED:
            self._move_earlier_file(replay)
            replay.save(self._path)
            print_message(f"Saved in {self._path}.")
        elif self._path.is_file() and self._may_replace(replay):
            self._path.unlink()

    def _may_replace(self, replay: Replay) -> bool:
        try:
            earlier = Replay.load(self._path, allow_long=True)
        except SettingError:
            return False
        is_same_game = (earlier.setup, earlier.seed) == (replay.setup, replay.seed)
        return is_same_game and replay.actions[: len(earlier.actions)] == earlier.actions
