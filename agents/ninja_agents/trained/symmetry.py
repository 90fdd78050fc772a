"""Encoding a grid or flat observation as the inputs of an MLP.

A maze plays the same way when it is mirrored or rotated, and a square has eight such symmetries.
Each observation is transformed by the symmetry that puts the exit between east and south-east, so
what the network learns about that direction applies to all eight. If the observation does not say
where the exit is, it is rotated so that the last step points east.

Stored weights depend on every number in this module. Changing one needs a new version of the
weights' format.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import DIRECTION_COUNT, SIGHT_MARKS, offset
from ninja_env.envs import FULL_VIEW, Layout

# A symmetry is a number from 0 to 7: the sum of the operations that it applies.
_MIRROR_EAST, _MIRROR_SOUTH, _SWAP_AXES = 1, 2, 4
_SYMMETRIES = range(8)
_GOALS = ("exit_east", "enemy_east")
_HEADING = "heading_east"

# These planes are read in the whole window. The others are read only in the diamond of cells whose
# Manhattan distance from the player is at most the window's radius.
_WHOLE_WINDOW_PLANES = ("wall", "exit", "visited", "unknown")

# With Adam, the network learns sooner from a larger input. So the inputs that matter most are
# scaled up: near cells, rare things and the stats.
_NEAR_GAIN = 3.0
_RARE_GAIN = 2.0
_STAT_GAIN = 4.0

Indices = NDArray[np.intp]


class SymmetryEncoder:
    """Selects the entries of an observation that the MLP reads, and applies a symmetry to them.

    Attributes:
        gains: The factor by which the network multiplies each input.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._grid_size = len(layout.planes) * layout.height * layout.width
        centred = layout.view != FULL_VIEW
        stats = layout.stats if centred else ()
        self._goal = next((stats.index(goal) for goal in _GOALS if goal in stats), None)
        self._heading = stats.index(_HEADING) if _HEADING in stats else None
        if centred:
            self._cells, cell_gains = _window_cells(layout)
        else:
            self._cells, cell_gains = np.arange(self._grid_size)[None], np.ones(self._grid_size)
        self._stats = np.array([_stat_matrix(layout.stats, symmetry) for symmetry in _SYMMETRIES])
        self.gains = np.append(cell_gains, [_STAT_GAIN] * len(layout.stats)).astype(np.float32)

    def encode(self, batch: Any) -> tuple[NDArray[np.float32], Indices]:
        """Return the inputs for a batch of observations, and the symmetry applied to each."""
        if isinstance(batch, dict):
            if batch["grid"].ndim == 2:
                batch = self._layout.unpack({**batch, "grid": batch["grid"].astype(np.uint8)})
            grid, stats = batch["grid"].reshape(-1, self._grid_size), batch["stats"]
        else:
            grid, stats = batch[:, : self._grid_size], batch[:, self._grid_size :]
        if len(grid) == 1:  # Evaluation sends one at a time, so this path saves NumPy calls.
            symmetry = self._symmetry_of(stats[0].tolist())
            cells, moved_stats = (
                grid.take(self._cells[symmetry], 1),
                stats.dot(self._stats[symmetry]),
            )
            return np.concatenate((cells, moved_stats), axis=1, dtype=np.float32), np.array(
                [symmetry]
            )
        symmetries = np.zeros(len(grid), np.intp) + self._symmetry_of(stats.T)
        inputs = np.empty((len(grid), len(self.gains)), np.float32)
        cells, moved_stats = np.split(inputs, [self._cells.shape[1]], axis=1)
        for symmetry in np.unique(symmetries):
            rows = np.flatnonzero(symmetries == symmetry)
            cells[rows] = grid[rows].take(self._cells[symmetry], axis=1)
            moved_stats[rows] = stats[rows] @ self._stats[symmetry]
        return inputs, symmetries

    def _symmetry_of(self, stats: Any) -> Any:
        if self._goal is None:
            return 0 if self._heading is None else _rotation(*stats[self._heading :][:2])
        east, south = stats[self._goal], stats[self._goal + 1]
        return (
            _MIRROR_EAST * (east < 0)
            + _MIRROR_SOUTH * (south < 0)
            + _SWAP_AXES * (abs(south) > abs(east))
        )


def _rotation(east: Any, south: Any) -> Any:
    """Return the symmetry that rotates a heading to the east.

    It never mirrors the map, so a policy that follows the wall on its left keeps it on its left.
    """
    return (
        (_MIRROR_EAST + _MIRROR_SOUTH) * (east < 0)
        + (_SWAP_AXES + _MIRROR_EAST) * (south > 0)
        + (_SWAP_AXES + _MIRROR_SOUTH) * (south < 0)
    )


def feature_orders(width: int) -> Indices:
    """Return, for each symmetry, the order of the last layer's features that undoes it.

    Half of the features belong to a direction, an eighth of them to each of the four. These are
    moved back to the map's own directions, and the other half stay where they are.
    """
    share = width // (2 * DIRECTION_COUNT)
    steps = [offset(direction) for direction in range(DIRECTION_COUNT)]
    orders = np.tile(np.arange(width), (len(_SYMMETRIES), 1))
    for symmetry in _SYMMETRIES:
        for seen, step in enumerate(steps):
            real = steps.index(_on_map(symmetry, *step))
            orders[symmetry, real * share : (real + 1) * share] = seen * share + np.arange(share)
    return orders


def _on_map(symmetry: int, east: Any, south: Any) -> tuple[Any, Any]:
    """Convert an offset in the transformed observation to the offset on the real map."""
    if symmetry & _SWAP_AXES:
        east, south = south, east
    return -east if symmetry & _MIRROR_EAST else east, -south if symmetry & _MIRROR_SOUTH else south


def _window_cells(layout: Layout) -> tuple[Indices, NDArray[np.float64]]:
    """Return the indices of the grid entries to read under each symmetry, and their gains."""
    radius = layout.width // 2
    plane, row, column = np.indices((len(layout.planes), layout.height, layout.width))
    names = np.array(layout.planes)[plane]
    east, south = column - radius, row - radius
    distance = abs(east) + abs(south)
    read = (distance <= radius) | np.isin(names, _WHOLE_WINDOW_PLANES)
    entries = []
    for symmetry in _SYMMETRIES:
        x, y = _on_map(symmetry, east[read], south[read])
        entries.append(np.ravel_multi_index((plane[read], y + radius, x + radius), plane.shape))
    common = np.isin(names, ("wall", *SIGHT_MARKS)) | np.char.startswith(names, "visited")
    gains = _NEAR_GAIN / np.maximum(distance, 1) * np.where(common, 1.0, _RARE_GAIN)
    return np.array(entries), gains[read]


def _stat_matrix(names: tuple[str, ...], symmetry: int) -> NDArray[np.float32]:
    """Return the matrix that applies a symmetry to the stats.

    It transforms each pair of stats named ``*_east`` and ``*_south``, and leaves the rest alone.
    """
    matrix = np.eye(len(names), dtype=np.float32)
    for east, name in enumerate(names):
        if name.endswith("_east") and names[east + 1 : east + 2] == (name[:-4] + "south",):
            pair = slice(east, east + 2)
            matrix[pair, pair] = np.transpose([_on_map(symmetry, 1, 0), _on_map(symmetry, 0, 1)])
    return matrix
