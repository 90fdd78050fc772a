"""The numbers of an observation."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.runtime.copying import Copyable


@final
class StatSheet(Copyable):
    """Where `Game.report` puts the stats. It must always put the same names, in one order."""

    def __init__(self, room: i64) -> None:
        self.values = vec[float]([0.0] * room)
        self.cursor: i64 = 0
        self.named: dict[str, float] = {}
        self.clipped: list[str] = []

    def put(self, name: str, value: float) -> None:
        """Report one stat. Scale it to lie from -1 to 1, because it is clipped to that range."""
        cursor = self.cursor
        self.cursor = cursor + 1
        if 0 <= cursor < len(self.values) and abs(value) <= 1.0:
            self.values[cursor] = value
        else:
            self._put_unusual(cursor, name, value)

    def _put_unusual(self, cursor: i64, name: str, value: float) -> None:
        """Clip a stat. A sheet with no room collects it by name."""
        clipped = 1.0 if value > 1.0 else -1.0 if value < -1.0 else value
        if cursor < len(self.values):
            self.values[cursor] = clipped
            return
        self.named[name] = clipped
        if abs(value) > 1.0:
            self.clipped.append(name)
