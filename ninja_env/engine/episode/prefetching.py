"""Bringing the games of a batch into the processor's cache before their turns."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.episode.game import Game
from ninja_env.engine.runtime.copying import COPY_POLICY, Copyable
from ninja_env.engine.runtime.kernels import note_footprint, prefetch

GAMES_IN_CACHE: Final = 128
_ARRAYS: Final = 3


@final
class Prefetcher(Copyable):
    """Keeps a row of notes on where each game lies: first its large arrays, then its objects."""

    def __init__(self, games: i64) -> None:
        self._games: i64 = games if games > GAMES_IN_CACHE else 0
        self._room: i64 = _ARRAYS
        self._notes = vec[i64]([0] * (self._games * self._room))

    def note(self, slot: i64, game: Game) -> None:
        """Look up where a game lies now."""
        if slot < self._games:
            room = self._room
            needed = note_footprint(game, COPY_POLICY, self._notes, slot * room, room, _ARRAYS)
            if needed > room:
                self._lengthen_rows(needed)
                self.note(slot, game)

    def fetch(self, slot: i64) -> None:
        """Start to fetch a game. A slot beyond the last is ignored."""
        if slot < self._games:
            prefetch(self._notes, slot * self._room, self._room, _ARRAYS)

    def fetch_objects(self, slot: i64) -> None:
        """Start to fetch a game without its maps."""
        if slot < self._games:
            prefetch(self._notes, slot * self._room + _ARRAYS, self._room - _ARRAYS, 0)

    def _lengthen_rows(self, room: i64) -> None:
        old, old_room = self._notes, self._room
        self._room = room
        self._notes = notes = vec[i64]([0] * (self._games * room))
        for slot in range(self._games):
            for note in range(room):
                notes[slot * room + note] = old[slot * old_room + min(note, old_room - 1)]
