"""The raw material of observations: cell masks and stats. `envs` turns it into arrays."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u8

from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.validation import SettingError

if TYPE_CHECKING:
    from ninja_env.engine.episode.game import Game

_ROUNDING: Final = 1e-9

LAYER_BITS: Final = 8
"""Masks leave the engine in layers of one byte a cell, with eight planes to a byte."""


@final
class StatSheet(Copyable):
    """Where `Game.report` puts the stats. It must always put the same names, in one order."""

    def __init__(self, room: i64) -> None:
        self.values = vec[float]([0.0] * room)
        self.cursor: i64 = 0
        self.named: dict[str, float] = {}

    def put(self, name: str, value: float, low: float = -1.0, high: float = 1.0) -> None:
        """Report one stat, which must lie from ``low`` to ``high``.

        The agent sees it divided by the larger size of those two, and so from -1 to 1.
        """
        size = max(abs(low), abs(high))
        if low <= value <= high and 0.0 < size < math.inf and 0 <= self.cursor < len(self.values):
            self.values[self.cursor] = value / size
            self.cursor += 1
        else:
            self._put_unusual(name, value, low, high)

    def put_clipped(self, name: str, value: float) -> None:
        """Report a stat that has no bound. The agent sees all that is beyond 1 or -1 as those."""
        if -1.0 <= value <= 1.0:
            self.put(name, value)
        else:
            self._put_unusual(name, min(max(value, -1.0), 1.0), -1.0, 1.0)

    def put_zeros(self, names: list[str]) -> None:
        """Report 0 for each of these stats, such as those of an empty slot."""
        values, first = self.values, self.cursor
        end = first + len(names)
        if 0 <= first <= end <= len(values):
            for place in range(first, end):
                values[place] = 0.0
            self.cursor = end
        else:
            for name in names:
                self._put_unusual(name, 0.0, -1.0, 1.0)

    def _put_unusual(self, name: str, value: float, low: float, high: float) -> None:
        """Refuse a stat, or forgive its rounding. A sheet with no room collects it by name."""
        size = max(abs(low), abs(high))
        if not (low < high and size < math.inf):
            raise SettingError(
                f"The stat {name!r} has the range {low:g} to {high:g}: use finite numbers, with "
                "low below high."
            )
        if not low - size * _ROUNDING <= value <= high + size * _ROUNDING:
            raise SettingError(
                f"The stat {name!r} is {value:g}, outside its range of {low:g} to {high:g}: state "
                f"a range that holds it, as in sheet.put({name!r}, value, low=0, high=10)."
            )
        scaled = min(max(value, low), high) / size
        if self.cursor < len(self.values):
            self.values[self.cursor] = scaled
        else:
            self.named[name] = scaled
        self.cursor += 1


@final
class ObservationBuffer(Copyable):
    """The raw observations of several games: a window of cell masks and a row of stats each.

    Attributes:
        width: The window's columns.
        height: The window's rows.
        centred: Whether the window follows the player, or starts at the map's corner.
        layers: For each game, the lowest byte of every mask in its window, then the next.
        sheet: The stats.
    """

    def __init__(
        self, slots: i64, width: i64, height: i64, centred: bool, planes: i64, stats: i64
    ) -> None:
        self.width = width
        self.height = height
        self.centred = centred
        self.layer_count = -(-planes // LAYER_BITS)
        self.layers = vec[u8]([0] * (slots * self.layer_count * width * height))
        self.sheet = StatSheet(slots * stats)
        self._stat_count = stats

    def record(self, slot: i64, game: Game) -> None:
        """Look at a game, and overwrite one slot with what it shows."""
        dungeon = game.dungeon
        width = self.width
        height = self.height
        left: i64 = 0
        top: i64 = 0
        if self.centred:
            left = dungeon.player.x - (width >> 1)
            top = dungeon.player.y - (height >> 1)
        at = slot * self.layer_count * width * height
        dungeon.known.copy_window(left, top, width, height, self.layers, at, self.layer_count)
        self.sheet.cursor = first = slot * self._stat_count
        game.report(self.sheet)
        if self.sheet.cursor != first + self._stat_count:
            raise SettingError(
                f"{type(game).__name__}.report put {self.sheet.cursor - first} stats, and "
                f"{self._stat_count} before: put the same names, each once, at every step."
            )
