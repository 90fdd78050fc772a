"""Walking distances."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from ninja_env.engine.copying import Copyable
from ninja_env.engine.geometry import Cell
from ninja_env.engine.grid import Grid

UNREACHED: Final = -1
NO_LIMIT: Final = 1 << 24
_NO_ORIGIN: Final = -1


@final
class DistanceMap(Copyable):
    """Steps from one origin to every cell at most ``limit`` steps away, going round ``solid``."""

    def __init__(self, grid: Grid, solid: i64, limit: i64 = NO_LIMIT) -> None:
        cells = len(grid.masks)
        self._grid = grid
        self._solid = solid
        self._limit = limit
        self._origin: Cell = _NO_ORIGIN
        self._steps = vec[i32]([UNREACHED] * cells)
        self._reached = vec[i32]([0] * min(cells, 2 * limit * (limit + 1) + 1))
        self.count: i64 = 0

    def steps(self, cell: Cell) -> i64:
        """The distance to a cell, or `UNREACHED`."""
        return i64(self._steps[cell])

    def nearest(self, rank: i64) -> Cell:
        """The reached cells by distance: rank 0 is the origin, ``count - 1`` the farthest."""
        return i64(self._reached[rank])

    def count_within(self, steps: i64) -> i64:
        """How many reached cells are at most this far away."""
        rank: i64 = 0
        while rank < self.count and self.steps(self.nearest(rank)) <= steps:
            rank += 1
        return rank

    def forget(self) -> None:
        """Make the next `search` run afresh, because the terrain has changed."""
        self._origin = _NO_ORIGIN

    def search(self, origin: Cell) -> None:
        """Measure from ``origin``. Costs nothing if that was the last origin."""
        if origin == self._origin:
            return
        steps, reached, masks = self._steps, self._reached, self._grid.masks
        stride, solid = self._grid.stride, self._solid
        for rank in range(self.count):
            steps[i64(reached[rank])] = UNREACHED
        steps[origin] = 0
        reached[0] = i32(origin)
        count: i64 = 1
        done: i64 = 0
        while done < count:
            cell = i64(reached[done])
            done += 1
            further = steps[cell] + 1
            if i64(further) > self._limit:
                break
            for beside in (cell - stride, cell + stride, cell - 1, cell + 1):
                if masks[beside] & solid == 0 and steps[beside] == UNREACHED:
                    steps[beside] = further
                    reached[count] = i32(beside)
                    count += 1
        self._origin = origin
        self.count = count
