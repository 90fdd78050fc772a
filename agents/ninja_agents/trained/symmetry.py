"""How a grid or a flat observation becomes an MLP's inputs.

A maze plays alike when it is mirrored or rotated. So each observation is turned until the exit lies
between east and south-east, and what the network learns there serves all eight directions. Without
a compass it is rotated until the last step was eastward. Stored weights depend on every figure
here: a change needs a new version of their format.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import DIRECTION_COUNT, SIGHT_MARKS, offset
from ninja_env.envs import FULL_VIEW, Layout

# A turn is a sum of these.
_MIRROR_EAST, _MIRROR_SOUTH, _SWAP_AXES = 1, 2, 4
_TURNS = range(8)
_GOALS = ("exit_east", "enemy_east")
_HEADING = "heading_east"

# These planes matter in the window's corners too. The others are read only in the diamond within.
_FAR_SIGHTED = ("wall", "exit", "visited", "unknown")

# Under Adam a larger input learns sooner. Near cells, rare things and the stats matter most.
_NEAR_GAIN = 3.0
_RARE_GAIN = 2.0
_STAT_GAIN = 4.0

Indices = NDArray[np.intp]


class SymmetryEncoder:
    """Picks and turns the entries of one layout's observations.

    Attributes:
        gains: What each input is to be multiplied by.
    """

    def __init__(self, layout: Layout) -> None:
        self._grid_size = len(layout.planes) * layout.height * layout.width
        centred = layout.view != FULL_VIEW
        stats = layout.stats if centred else ()
        self._goal = next((stats.index(goal) for goal in _GOALS if goal in stats), None)
        self._heading = stats.index(_HEADING) if _HEADING in stats else None
        if centred:
            self._cells, cell_gains = _window_cells(layout)
        else:
            self._cells, cell_gains = np.arange(self._grid_size)[None], np.ones(self._grid_size)
        self._stats = np.array([_stat_matrix(layout.stats, turn) for turn in _TURNS])
        self.gains = np.append(cell_gains, [_STAT_GAIN] * len(layout.stats)).astype(np.float32)

    def look(self, batch: Any) -> tuple[NDArray[np.float32], Indices]:
        """The inputs for a batch of observations, and the turn that each was given."""
        if isinstance(batch, dict):
            grid, stats = batch["grid"].reshape(-1, self._grid_size), batch["stats"]
        else:
            grid, stats = batch[:, : self._grid_size], batch[:, self._grid_size :]
        if len(grid) == 1:  # Evaluation's case, where each NumPy call counts.
            turn = self._turn_of(stats[0].tolist())
            cells, turned = grid.take(self._cells[turn], 1), stats.dot(self._stats[turn])
            return np.concatenate((cells, turned), axis=1, dtype=np.float32), np.array([turn])
        turns = np.zeros(len(grid), np.intp) + self._turn_of(stats.T)
        inputs = np.empty((len(grid), len(self.gains)), np.float32)
        cells, turned = np.split(inputs, [self._cells.shape[1]], axis=1)
        for turn in np.unique(turns):
            rows = np.flatnonzero(turns == turn)
            cells[rows] = grid[rows].take(self._cells[turn], axis=1)
            turned[rows] = stats[rows] @ self._stats[turn]
        return inputs, turns

    def _turn_of(self, stats: Any) -> Any:
        if self._goal is None:
            return 0 if self._heading is None else _rotation(*stats[self._heading :][:2])
        east, south = stats[self._goal], stats[self._goal + 1]
        return (
            _MIRROR_EAST * (east < 0)
            + _MIRROR_SOUTH * (south < 0)
            + _SWAP_AXES * (abs(south) > abs(east))
        )


def _rotation(east: Any, south: Any) -> Any:
    """The turn for a heading. It never mirrors, so that a hand on the wall stays the same hand."""
    return (
        (_MIRROR_EAST + _MIRROR_SOUTH) * (east < 0)
        + (_SWAP_AXES + _MIRROR_EAST) * (south > 0)
        + (_SWAP_AXES + _MIRROR_SOUTH) * (south < 0)
    )


def feature_orders(width: int) -> Indices:
    """For each turn, the order that puts the last layer's features back in the map's directions.

    Half of the features stand for a direction, an eighth for each. The others stay where they are.
    """
    share = width // (2 * DIRECTION_COUNT)
    steps = [offset(direction) for direction in range(DIRECTION_COUNT)]
    orders = np.tile(np.arange(width), (len(_TURNS), 1))
    for turn in _TURNS:
        for seen, step in enumerate(steps):
            real = steps.index(_on_map(turn, *step))
            orders[turn, real * share : (real + 1) * share] = seen * share + np.arange(share)
    return orders


def _on_map(turn: int, east: Any, south: Any) -> tuple[Any, Any]:
    """Where an offset that is seen through a turn really lies."""
    if turn & _SWAP_AXES:
        east, south = south, east
    return -east if turn & _MIRROR_EAST else east, -south if turn & _MIRROR_SOUTH else south


def _window_cells(layout: Layout) -> tuple[Indices, NDArray[np.float64]]:
    """The grid's entries to read under each turn, and their gains."""
    radius = layout.width // 2
    plane, row, column = np.indices((len(layout.planes), layout.height, layout.width))
    names = np.array(layout.planes)[plane]
    east, south = column - radius, row - radius
    distance = abs(east) + abs(south)
    read = (distance <= radius) | np.isin(names, _FAR_SIGHTED)
    entries = []
    for turn in _TURNS:
        x, y = _on_map(turn, east[read], south[read])
        entries.append(np.ravel_multi_index((plane[read], y + radius, x + radius), plane.shape))
    common = np.isin(names, ("wall", *SIGHT_MARKS)) | np.char.startswith(names, "visited")
    gains = _NEAR_GAIN / np.maximum(distance, 1) * np.where(common, 1.0, _RARE_GAIN)
    return np.array(entries), gains[read]


def _stat_matrix(names: tuple[str, ...], turn: int) -> NDArray[np.float32]:
    """Turns each pair of stats named ``*_east`` and ``*_south``, and keeps the rest."""
    matrix = np.eye(len(names), dtype=np.float32)
    for east, name in enumerate(names):
        if name.endswith("_east") and names[east + 1 : east + 2] == (name[:-4] + "south",):
            pair = slice(east, east + 2)
            matrix[pair, pair] = np.transpose([_on_map(turn, 1, 0), _on_map(turn, 0, 1)])
    return matrix
