"""Chooses the part of a map that the planner searches, so that a large map costs it no more.

The map is cut into squares, and the open cells that hang together within one square are a
*district*. One district is *ahead* of another if its best cell is fewer steps from the exit.
A route may leave the ninja's district only for one that is ahead. Without that rule the ninja
could turn back from a danger, lose sight of it, and walk up to it again for ever.
"""

from __future__ import annotations

from dataclasses import dataclass

from ninja_env.engine import DIRECTION_COUNT, DistanceMap, Dungeon

# A map of up to this side is one district, so the planner searches all of it.
SQUARE_SIDE = 64
# A horizon takes in more districts until it has this many cells.
_ENOUGH_CELLS = 1000


@dataclass(frozen=True)
class Horizon:
    """The cells that one plan covers.

    Attributes:
        ways: For each cell, the cells from which a route may step onto it.
        ends: The cells at which a route may end, each with the steps that are left from there.
            They are the exit, if it is near, and the first cells of the districts further ahead.
    """

    ways: dict[int, list[int]]
    ends: dict[int, int]


@dataclass(eq=False)
class _District:
    ways: dict[int, list[int]]
    crossings: list[tuple[int, int]]  # Each is a cell of this district and its neighbour outside.
    steps_left: int
    horizon: Horizon | None = None


class HorizonCache:
    """Works out the districts and horizons of one terrain as they are needed, and keeps them.

    They depend on nothing but the solid cells and the exit, so a new cache gives the same answers
    as a used one.
    """

    def __init__(self, dungeon: Dungeon, distances: DistanceMap) -> None:
        self.distances = distances
        self._grid = dungeon.grid
        self._moves = [self._grid.neighbour(0, way) for way in range(DIRECTION_COUNT)]
        self._districts: dict[int, _District] = {}

    def horizon(self, cell: int) -> Horizon:
        """What a ninja on this cell plans over. It is empty if no way to the exit is open."""
        # A tile can turn solid under the ninja, who may then still step off it.
        for start in (cell, *(cell + move for move in self._moves)):
            if self.distances.steps(start) >= 0:
                home = self._district(start)
                if home.horizon is None:
                    home.horizon = self._survey(home)
                return home.horizon
        return Horizon({}, {})

    def _survey(self, home: _District) -> Horizon:
        """Join a district to the nearest ones ahead of it."""
        districts, cells = [home], len(home.ways)
        links: list[tuple[int, int]] = []
        for district in districts:
            for inside, outside in district.crossings:
                other = self._district(outside)
                if other.steps_left < district.steps_left:
                    links.append((inside, outside))
                    if cells < _ENOUGH_CELLS and other not in districts:
                        districts.append(other)
                        cells += len(other.ways)
        ways = {cell: others for each in districts for cell, others in each.ways.items()}
        exit_cell = self.distances.nearest(0)
        ends = {exit_cell: 0} if exit_cell in ways else {}
        for inside, outside in links:
            if outside not in ways:
                ends[outside] = self.distances.steps(outside)
            ways[outside] = [*ways.get(outside, ()), inside]
        return Horizon(ways, ends)

    def _district(self, cell: int) -> _District:
        if cell not in self._districts:
            district = self._flood(cell)
            self._districts.update(dict.fromkeys(district.ways, district))
        return self._districts[cell]

    def _flood(self, start: int) -> _District:
        """Find the district that a cell belongs to."""
        steps, square = self.distances.steps, self._square(start)
        ways: dict[int, list[int]] = {start: []}
        crossings, queue = [], [start]
        for cell in queue:
            for move in self._moves:
                other = cell + move
                if other in ways:
                    ways[cell].append(other)
                elif steps(other) < 0:
                    continue
                elif self._square(other) == square:
                    ways[cell].append(other)
                    ways[other] = []
                    queue.append(other)
                else:
                    crossings.append((cell, other))
        # Sorting them makes the horizon the same whichever cell the flood started from.
        return _District(ways, sorted(crossings), min(map(steps, ways)))

    def _square(self, cell: int) -> tuple[int, int]:
        x, y = self._grid.point(cell)
        return x // SQUARE_SIDE, y // SQUARE_SIDE
