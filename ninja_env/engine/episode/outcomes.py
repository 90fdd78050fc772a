"""How an episode went: the words for its ending, and what a game counts besides wins."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.validation import SettingError

# The words for an ending, as `info`, replays and evaluations spell them
WON: Final = "won"
DIED: Final = "died"
"""Any loss, even one that a game declares while the player lives."""
TIMEOUT: Final = "timeout"
UNFINISHED: Final = "unfinished"
"""The actions of a replay ran out before its episode ended."""

WIN_RATE: Final = "win_rate"
ACHIEVEMENT_PREFIX: Final = "achievement_"
"""A score whose name starts with this is 1 once the achievement is reached, and else 0."""


@final
class Scores(Copyable):
    """An episode's whole-number counts, by name: ``scores["boxes"] += 1``."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self.counts = vec[i64]([0] * len(names))

    def __getitem__(self, name: str) -> int:
        return self.counts[self._place(name)]

    def __setitem__(self, name: str, count: int) -> None:
        self.counts[self._place(name)] = count

    def clear(self) -> None:
        """Start a new episode."""
        for place in range(len(self.counts)):
            self.counts[place] = 0

    def _place(self, name: str) -> i64:
        for place, other in enumerate(self.names):
            if other == name:
                return place
        raise SettingError(f"{name!r} is not a score of this game: add it to `score_names`.")
