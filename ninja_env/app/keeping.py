"""Where the games of ``ninja-env play`` go: the save, the recording and the best results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ninja_env.engine import SettingError
from ninja_env.replays import BestResults, Recorder, Replay, SaveFile, Transcript


class Keeping:
    """The files of one session. The constructor checks them, before a game is played.

    Attributes:
        save: The file of the unfinished game, if it is saved.
    """

    def __init__(
        self, env_id: str, keywords: Mapping[str, Any], *, record: Path | None, save: Path | None
    ) -> None:
        self.best = BestResults(env_id)
        self._transcript = self.save = None
        if save is not None:
            self._transcript = Transcript(env_id, keywords)
            self.save = SaveFile(save, self._transcript)
        else:
            with suppress(SettingError):  # A game that no replay can hold is still played.
                self._transcript = Transcript(env_id, keywords)
        self._recorder = None if record is None else Recorder(record, env_id, keywords)

    def go_on_from(self, saved: Replay) -> None:
        """Catch up with a saved game now, so that its first save causes no stutter."""
        self.replay_of(saved.seed, saved.actions)

    def keep(self, seed: int, actions: Sequence[int]) -> None:
        """Save and record a game that has ended or is being left."""
        for file in filter(None, (self.save, self._recorder)):
            file.keep(seed, actions)

    def replay_of(self, seed: int, actions: Sequence[int]) -> Replay | None:
        """Return the replay of a game, if a replay can hold its settings."""
        return None if self._transcript is None else self._transcript.follow(seed, actions)()
