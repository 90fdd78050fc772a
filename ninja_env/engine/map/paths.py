"""Walking distances."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.copying import Copyable

UNREACHED: Final = -1
_NO_ORIGIN: Final = -1


@final
class DistanceMap(Copyable):
    """Steps from one origin to every cell, going round ``solid``."""

    def __init__(self, grid: Grid, solid: i64) -> None:
        cells = len(grid.masks)
        self._grid = grid
        self._solid = solid
        self._origin: Cell = _NO_ORIGIN
        self._steps = vec[i32]([UNREACHED] * cells)
        self._reached = vec[i32]([0] * cells)
        self.count: i64 = 0

    def steps(self, cell: Cell) -> i64:
        """The distance to a cell, or `UNREACHED`."""
        return i64(self._steps[cell])

    def nearest(self, rank: i64) -> Cell:
        """The reached cells by distance: rank 0 is the origin, ``count - 1`` the farthest."""
        return i64(self._reached[rank])

    def count_within(self, steps: i64) -> i64:
        """How many reached cells are at most this far away."""
        low: i64 = 0
        high = self.count
        while low < high:
            middle = (low + high) >> 1
            if self.steps(self.nearest(middle)) <= steps:
                low = middle + 1
            else:
                high = middle
        return low

    def forget(self) -> None:
        """Make the next `search` run afresh, because the terrain has changed."""
        self._origin = _NO_ORIGIN

    def search(self, origin: Cell) -> None:
        """Measure from ``origin``. Costs nothing if that was the last origin."""
        if origin == self._origin:
            return
        steps = self._steps
        reached = self._reached
        masks = self._grid.masks
        stride = self._grid.stride
        solid = self._solid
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
            # Written out four times, because a loop over the neighbours is several times slower.
            if masks[cell - stride] & solid == 0:
                count = _reach(cell - stride, further, steps, reached, count)
            if masks[cell + stride] & solid == 0:
                count = _reach(cell + stride, further, steps, reached, count)
            if masks[cell - 1] & solid == 0:
                count = _reach(cell - 1, further, steps, reached, count)
            if masks[cell + 1] & solid == 0:
                count = _reach(cell + 1, further, steps, reached, count)
        self._origin = origin
        self.count = count


def _reach(cell: Cell, distance: i32, steps: vec[i32], reached: vec[i32], count: i64) -> i64:
    """Queue a cell unless it has been reached already, and return the queue's length."""
    if steps[cell] != UNREACHED:
        return count
    steps[cell] = distance
    reached[count] = i32(cell)
    return count + 1
