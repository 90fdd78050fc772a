"""The raw material of observations. `envs` turns it into arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.copying import Copyable

if TYPE_CHECKING:
    from ninja_env.engine.game import Game


@mypyc_attr(allow_interpreted_subclasses=True)
class StatSheet(Copyable):
    """Where a game reports its stats: always the same names, in the same order."""

    def put(self, name: str, value: float) -> None:
        """Report one stat, scaled to lie from -1 to 1."""
        raise NotImplementedError


@final
class NamedStats(StatSheet):
    """Keeps stats by name."""

    def __init__(self) -> None:
        self.values: dict[str, float] = {}

    def put(self, name: str, value: float) -> None:
        self.values[name] = _clip(value)


@final
class Sightings(StatSheet):
    """What several games show, one after another: a window of masks and a row of stats each.

    Attributes:
        width: The window's columns.
        height: The window's rows.
        centred: Whether the window follows the player, or starts at the map's corner.
    """

    def __init__(self, slots: i64, width: i64, height: i64, centred: bool, stat_count: i64) -> None:
        self.width = width
        self.height = height
        self.centred = centred
        self.masks = vec[i64]([0] * (slots * width * height))
        self.stats = vec[float]([0.0] * (slots * stat_count))
        self._stat_count = stat_count
        self._cursor: i64 = 0

    def record(self, slot: i64, game: Game) -> None:
        """Look at a game, and overwrite one slot with what it shows."""
        grid = game.dungeon.grid
        left: i64 = 0
        top: i64 = 0
        if self.centred:
            centre = game.dungeon.player.cell
            left = grid.column(centre) - self.width // 2
            top = grid.row(centre) - self.height // 2
        at = slot * self.width * self.height
        grid.copy_window(left, top, self.width, self.height, self.masks, at)
        self._cursor = slot * self._stat_count
        game.report(self)

    def put(self, name: str, value: float) -> None:
        self.stats[self._cursor] = _clip(value)
        self._cursor += 1


def _clip(value: float) -> float:
    return 1.0 if value > 1.0 else -1.0 if value < -1.0 else value
