"""What a network of the kind ``routes`` reads, and how it shares weights between directions.

An MLP is slow to learn from a picture which cells a move leads to. So each cell in view is credited
to the moves that begin a shortest way to it, round the walls in view. The network reads what lies
along each move, and how far away. It also reads the nearest cells, and needs no others.

Each of its features exists once for each symmetry, with the same weights. So a step that teaches it
about an enemy to the north teaches it about the other three sides too.

Stored weights depend on every number in this module. The functions take arrays or tensors.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.trained.symmetry import SYMMETRIES, Indices, SymmetryEncoder, as_flags
from ninja_env.engine import DIRECTION_COUNT, find_routes, offset
from ninja_env.envs import FULL_VIEW, Layout

_WALL = "wall"
_NEAR = 2  # the Manhattan distance up to which cells are read one by one
_BAND_STARTS = 1, 2, 3, 4, 5, 7  # Steps are told apart by these bands. The last has all the rest.
_FOUND_GAIN = 4.0
_RIM_GAIN = 1.5

RowPicker = Callable[[Any, Any], Any]


def has_routes(layout: Layout) -> bool:
    """Whether a layout has what this network needs: walls round a player, and no bag."""
    is_symmetric = layout.mirrored and layout.view != FULL_VIEW and layout.width > 1
    return bool(is_symmetric and _WALL in layout.planes and not layout.item_slots)


class RouteEncoder(SymmetryEncoder):
    """Adds the routes to a grid's entries, and selects the inputs from both.

    Attributes:
        wall: The plane of the walls.
        bands: The band of each number of steps, up to the most that a route has.
        starts: Whether each cell is the one that each move goes to.
        neighbours: For each direction, the cell from which a route can come to each cell.
        first_sources: For each input and symmetry, the row of shared weights that it takes.
        first_scales: What those rows are multiplied by.
        later_sources: For each two symmetries, the block of a later layer's weights between them.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, reads_corners=True)
        side = layout.width
        area, radius = side * side, side // 2
        self.wall = layout.planes.index(_WALL)
        self.bands = np.digitize(np.arange(1, 2 * side + 2), _BAND_STARTS[1:]).astype(np.uint8)
        south, east = np.indices((side, side)).reshape(2, -1) - radius
        steps = [offset(direction) for direction in range(DIRECTION_COUNT)]
        moves = [area // 2 + x + y * side for x, y in steps]
        self.starts = np.arange(area)[:, None, None] == np.array(moves)[:, None]
        inside = [np.maximum(abs(east + x), abs(south + y)) <= radius for x, y in steps]
        self.neighbours = np.arange(area) + (np.array(moves)[:, None] - area // 2) * inside
        self.neighbours[:, area // 2] = area // 2  # No route returns to the player.

        self._select_inputs(moves, abs(east), abs(south))
        self._tie()

    def entries(self, grids: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate((grids, self.routes(grids)), 1)

    def routes(self, grids: NDArray[Any]) -> NDArray[np.bool_]:
        routes = np.empty((len(grids), self.entry_count - self.grid_size), np.bool_)
        sizes = len(self.layout.planes), self.layout.width
        if not find_routes(as_flags(grids), self.bands, routes, *sizes, self.wall):
            routes = self.routes_in(grids, self.starts, self.neighbours, np)
        return routes

    def routes_in(self, grids: Any, starts: Any, neighbours: Any, library: Any) -> Any:
        """Return what the kernel `find_routes` does, with NumPy or torch as the ``library``."""
        planes = grids.reshape(grids.shape[0], -1, len(self.starts)) != 0
        unseen, rings = ~planes[:, self.wall].T[:, None], dict[int, Any]()
        frontier = starts & unseen  # The batch is the last axis, so a gather copies whole rows.
        for band in self.bands.tolist():
            rings[band] = frontier | rings.get(band, frontier)
            up, down, left, right = (frontier[:, [move]] for move in range(DIRECTION_COUNT))
            unseen = unseen & ~(up | down | left | right)
            up, down, left, right = (frontier[neighbours[way]] for way in range(DIRECTION_COUNT))
            frontier = (up | down | left | right) & unseen
        # From here on, the axes are the batch, the moves, the bands and the cells.
        ways = library.stack([*rings.values()], 2).swapaxes(0, 3) * 1.0
        kinds = library.concatenate((planes, planes.sum(1)[:, None] == 0), 1) * 1.0
        parts = ways @ kinds.swapaxes(1, 2)[:, None], ways.sum(2)
        return library.concatenate([each.reshape(grids.shape[0], -1) for each in parts], 1) > 0

    def shapes_of_layers(self, hidden: tuple[int, ...]) -> list[tuple[int, int]]:
        widths = [-(-width // len(SYMMETRIES)) for width in hidden]  # Each symmetry has them all.
        inputs = [len(self.gains), *(width * len(SYMMETRIES) for width in widths[:-1])]
        return list(zip(inputs, widths, strict=True))

    def _select_inputs(self, moves: list[int], across: Indices, along: Indices) -> None:
        """Select the near cells, what lies along each move, and the rim cells that each reaches."""
        area, planes, bands = len(across), len(self.layout.planes), len(_BAND_STARTS)
        counts = DIRECTION_COUNT * bands * (planes + 1), DIRECTION_COUNT * area
        self.entry_count = self.grid_size + sum(counts)
        found, reached = np.split(np.arange(self.grid_size, self.entry_count), counts[:1])
        is_sought = np.append(~self.common[::area], True)  # The last stands for an empty cell.
        found = found.reshape(DIRECTION_COUNT, bands, -1)[:, :, is_sought]
        reached = reached.reshape(DIRECTION_COUNT, area)
        on_rim = np.maximum(across, along) == self.layout.width // 2
        is_near = np.tile(across + along <= _NEAR, planes)
        rows = []
        for cells in self.cells:  # One for each symmetry
            turned = [moves.index(cells[move]) for move in moves]
            rim = reached[turned][:, cells[:area][on_rim]]
            rows.append(np.concatenate((cells[is_near], found[turned], rim), None))
        self.cells = np.array(rows)
        added = np.repeat([_FOUND_GAIN, _RIM_GAIN], [found.size, rim.size])
        of_cells, of_stats = np.split(self.gains, [self.grid_size])
        self.gains = np.concatenate((of_cells[is_near], added, of_stats), dtype=np.float32)
        self.common = np.append(self.common[is_near], np.zeros(len(added), np.bool_))

    def _tie(self) -> None:
        """A symmetry's features are the shared ones, applied to the inputs as it turns them."""
        cells = self.cells[0].searchsorted(self.cells)
        read = np.hstack((cells, self.stat_orders + cells.shape[1]))
        signs = np.hstack((np.ones(cells.shape), self.stat_signs))
        sources = read.argsort(1)
        self.first_sources: Indices = sources.T.copy()
        scales = np.take_along_axis(signs, sources, 1) * self.gains
        self.first_scales = scales.T[:, :, None].astype(np.float32)
        by_order = {order.tobytes(): symmetry for symmetry, order in enumerate(read)}
        products = [[by_order[one[other].tobytes()] for other in read] for one in read]
        self.later_sources: Indices = np.argsort(products, 1).T.copy()


def first_matrix(shared: Any, sources: Any, scales: Any, pick: RowPicker) -> Any:
    """Return the first layer's row for each input, from a ``shared`` row for each."""
    rows = pick(shared, sources.reshape(-1)).reshape(*sources.shape, -1) * scales
    return rows.reshape(sources.shape[0], -1)


def later_matrix(shared: Any, sources: Any, pick: RowPicker) -> Any:
    """Return a later layer's row for each input, likewise."""
    count, (inputs, outputs) = len(SYMMETRIES), shared.shape
    blocks = pick(shared.reshape(count, -1), sources.reshape(-1)).reshape(count, count, -1, outputs)
    return blocks.swapaxes(1, 2).reshape(inputs, -1)


def head_matrix(shared: Any, orders: Any, pick: RowPicker) -> Any:
    """Return the head's row for each input. Each symmetry's features vote on the real actions."""
    value_first = orders[:, [-1, *range(orders.shape[1] - 1)]]
    votes = pick(shared.T, value_first.reshape(-1)).reshape(*orders.shape, -1)
    return votes.swapaxes(1, 2).reshape(-1, orders.shape[1]) / len(SYMMETRIES) ** 0.5
