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
        clipped = 1.0 if value > 1.0 else -1.0 if value < -1.0 else value
        if 0 <= cursor < len(self.values):
            self.values[cursor] = clipped
        else:
            self._keep_by_name(name, clipped, abs(value) > 1.0)

    def _keep_by_name(self, name: str, value: float, was_clipped: bool) -> None:
        """A sheet with no room collects the names instead."""
        self.named[name] = value
        if was_clipped:
            self.clipped.append(name)
