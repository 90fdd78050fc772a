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
        transcript: What makes its replays, unless no replay can hold its settings.
    """

    def __init__(
        self, env_id: str, keywords: Mapping[str, Any], *, record: Path | None, save: Path | None
    ) -> None:
        self.best = BestResults(env_id)
        self.transcript = self.save = None
        if save is not None:
            self.transcript = Transcript(env_id, keywords)
            self.save = SaveFile(save, self.transcript)
        else:
            with suppress(SettingError):  # A game that no replay can hold is still played.
                self.transcript = Transcript(env_id, keywords)
        self._recorder = None if record is None else Recorder(record, env_id, keywords)

    def go_on_from(self, saved: Replay) -> None:
        """Catch up with a saved game now, so that its first save causes no stutter."""
        if self.transcript is not None:
            self.transcript.follow(saved.seed, saved.actions)

    def keep(self, seed: int, actions: Sequence[int]) -> None:
        """Save and record a game that has ended or is being left."""
        for file in filter(None, (self.save, self._recorder)):
            file.keep(seed, actions)

    def rank(self, seed: int, actions: Sequence[int]) -> int | None:
        """Enter a finished game among the best results. Return its place, if it earns one."""
        # Asking first spares a game on a huge map the making of its replay.
        if self.transcript is None or not self.transcript.setup.is_usual:
            return None
        return self.best.enter(self.transcript.follow(seed, actions)())
