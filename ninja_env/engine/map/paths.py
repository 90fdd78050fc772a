"""Walking distances."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from ninja_env.engine.map.geometry import DIRECTION_COUNT, STAY, AnyCell, Cell, Direction, Point
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.copying import Copyable

UNREACHED: Final = -1


@final
class DistanceMap(Copyable):
    """The length of the shortest walk from one origin to every cell. See `Dungeon.distances`.

    Attributes:
        count: How many cells can be reached, the origin included.
    """

    def __init__(self, grid: Grid, solid: i64, origin: Cell) -> None:
        cells = len(grid.masks)
        self.grid = grid
        self._steps = vec[i32]([UNREACHED] * cells)
        self._reached = vec[i32]([0] * cells)
        self.count = self._search(solid, origin)

    def steps(self, cell: AnyCell) -> i64:
        """The number of steps between a cell and the origin, or -1 if there is no way."""
        return i64(self._steps[cell])

    def direction(self, cell: AnyCell) -> Direction:
        """The first step from a cell toward the origin, or `STAY` if there is none."""
        nearer = self.steps(cell) - 1
        if nearer >= 0:
            for direction in range(i64(DIRECTION_COUNT)):
                if self.steps(self.grid.neighbour(cell, direction)) == nearer:
                    return direction
        return STAY

    def points(self, least: int = 0, most: int | None = None) -> list[Point]:
        """The points that are from ``least`` to ``most`` steps away, nearest first."""
        end = self.count if most is None else self.count_within(most)
        ranks = range(self.count_within(least - 1), end)
        return [self.grid.point(self.nearest(rank)) for rank in ranks]

    def nearest(self, rank: i64) -> Cell:
        """The cell with this rank by distance. Rank 0 is the origin, ``count - 1`` the farthest."""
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

    def _search(self, solid: i64, origin: Cell) -> i64:
        steps = self._steps
        reached = self._reached
        masks = self.grid.masks
        stride = self.grid.stride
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
        return count


def _reach(cell: Cell, distance: i32, steps: vec[i32], reached: vec[i32], count: i64) -> i64:
    """Queue a cell unless it has been reached already, and return the queue's length."""
    if steps[cell] != UNREACHED:
        return count
    steps[cell] = distance
    reached[count] = i32(cell)
    return count + 1
