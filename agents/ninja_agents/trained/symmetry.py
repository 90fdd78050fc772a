"""Encoding a grid or flat observation as the inputs of an MLP.

A game often plays the same way when it is mirrored or rotated, and a square has eight such
symmetries. Each observation is transformed by the one that puts the layout's goal between east and
south-east, so what the network learns about that direction applies to all eight. Without a goal, it
is rotated so that the layout's heading points east.

Stored weights depend on every number in this module. Changing one needs a new version of the
weights' format.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import DIRECTION_COUNT, SIGHT_MARKS, offset
from ninja_env.envs import FULL_VIEW, Layout, bearings_in

# A symmetry is a number from 0 to 7: the sum of the operations that it applies.
_MIRROR_EAST, _MIRROR_SOUTH, _SWAP_AXES = 1, 2, 4
SYMMETRIES = range(8)

# A plain network reads these planes in the whole window. It reads the others only in the diamond of
# cells whose Manhattan distance from the player is at most the window's radius.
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
        entry_count: How many `entries` an observation has.
        cells: For each symmetry, those that become the first inputs.
        common: Whether each of those inputs is often set.
        stat_orders: For each symmetry, the stats that become the other inputs.
        stat_signs: The signs that those stats get.
        gains: The factor by which the network multiplies each input.
    """

    def __init__(self, layout: Layout, reads_corners: bool = False) -> None:
        self.layout = layout
        self.grid_size = self.entry_count = len(layout.planes) * layout.height * layout.width
        centred = layout.view != FULL_VIEW
        bearings = bearings_in(layout.stats if centred else ())
        self._goal, self._heading = bearings.get(layout.goal), bearings.get(layout.heading)
        if centred:
            self.cells, cell_gains = _window_cells(layout, reads_corners)
        else:
            self.cells, cell_gains = np.arange(self.grid_size)[None], np.ones(self.grid_size)
        self.common = _is_common(layout)[self.cells[0] // (layout.height * layout.width)]
        self.stat_orders, self.stat_signs = _stat_moves(layout.stats)
        self.gains = np.append(cell_gains, [_STAT_GAIN] * len(layout.stats)).astype(np.float32)

    def shapes(self) -> list[Any]:
        """Return the shapes of the grid and of the flat observation, which it reads alike."""
        layout, stats = self.layout, len(self.layout.stats)
        grid = len(layout.planes), layout.height, layout.width
        return [{"grid": grid, "stats": (stats,)}, (self.grid_size + stats,)]

    def shapes_of_layers(self, hidden: tuple[int, ...]) -> list[tuple[int, int]]:
        """Return the inputs and the different features of each layer."""
        return list(pairwise((len(self.gains), *hidden)))

    def split(self, batch: Any) -> tuple[Any, Any]:
        """Return the flattened grids and the stats of a batch of observations."""
        if not isinstance(batch, dict):
            return batch[:, : self.grid_size], batch[:, self.grid_size :]
        if batch["grid"].ndim == 2:
            batch = self.layout.unpack(batch)
        return batch["grid"].reshape(-1, self.grid_size), batch["stats"]

    def entries(self, grids: NDArray[Any]) -> NDArray[Any]:
        """Return what the inputs are selected from, which here is the flattened grids alone."""
        return grids

    def encode(self, batch: Any) -> tuple[NDArray[np.float32], Indices]:
        """Return the inputs for a batch of observations, and the symmetry applied to each."""
        grid, stats = self.split(batch)
        grid = self.entries(grid)
        if len(grid) == 1:  # Evaluation sends one at a time, so this path saves NumPy calls.
            symmetry = self.symmetry_of(stats[0].tolist())
            moved = stats.take(self.stat_orders[symmetry], 1) * self.stat_signs[symmetry]
            parts = grid.take(self.cells[symmetry], 1), moved
            return np.concatenate(parts, axis=1, dtype=np.float32), np.array([symmetry])
        moved, symmetries = self.move_stats(stats)
        inputs = np.empty((len(grid), len(self.gains)), np.float32)
        cells = inputs[:, : self.cells.shape[1]]
        inputs[:, self.cells.shape[1] :] = moved
        for symmetry in np.unique(symmetries):
            rows = np.flatnonzero(symmetries == symmetry)
            cells[rows] = grid[rows].take(self.cells[symmetry], axis=1)
        return inputs, symmetries

    def move_stats(self, stats: NDArray[np.float32]) -> tuple[NDArray[np.float32], Indices]:
        """Return each row of stats under its symmetry, and those symmetries."""
        symmetries = np.zeros(len(stats), np.intp) + self.symmetry_of(stats.T)
        rows = np.arange(len(stats))[:, None] * stats.shape[1]
        moved = stats.take(self.stat_orders.take(symmetries, 0) + rows)
        return moved * self.stat_signs.take(symmetries, 0), symmetries

    def symmetry_of(self, stats: Any) -> Any:
        """Return the symmetry for some stats. Each may be a number, an array or a tensor."""
        if self._goal is None:
            at = self._heading
            return 0 if at is None else _rotation(stats[at], stats[at + 1])
        east, south = stats[self._goal], stats[self._goal + 1]
        return (
            _MIRROR_EAST * (east < 0)
            + _MIRROR_SOUTH * (south < 0)
            + _SWAP_AXES * (abs(south) > abs(east))
        )


def as_flags(grids: NDArray[Any]) -> NDArray[np.bool_]:
    """Return grids as the kernels read them: a byte for each entry, which is set unless it is 0."""
    return np.ascontiguousarray(grids.view(np.bool_) if grids.itemsize == 1 else grids != 0)


def _rotation(east: Any, south: Any) -> Any:
    """Return the symmetry that rotates a heading to the east.

    It never mirrors the map, so a policy that follows the wall on its left keeps it on its left.
    """
    return (
        (_MIRROR_EAST + _MIRROR_SOUTH) * (east < 0) * (south == 0)
        + (_SWAP_AXES + _MIRROR_EAST) * (south > 0)
        + (_SWAP_AXES + _MIRROR_SOUTH) * (south < 0)
    )


def transformed_actions(layout: Layout, symmetry: int) -> list[str]:
    """Return what each action on the real map is called in the transformed observation."""
    mirror = dict(zip(layout.actions, layout.mirrored, strict=True))
    swap = dict(zip(layout.actions, layout.transposed, strict=True))
    steps = {_MIRROR_EAST: [mirror], _MIRROR_SOUTH: [swap, mirror, swap], _SWAP_AXES: [swap]}
    names = list(layout.actions)
    for image in (image for bit, images in steps.items() if symmetry & bit for image in images):
        names = [image[name] for name in names]
    return names


def feature_orders(width: int) -> Indices:
    """Return, for each symmetry, the order of the last layer's features that undoes it.

    Half of the features belong to a direction, an eighth of them to each of the four. These are
    moved back to the map's own directions, and the other half stay where they are.
    """
    share = width // (2 * DIRECTION_COUNT)
    steps = [offset(direction) for direction in range(DIRECTION_COUNT)]
    orders = np.tile(np.arange(width), (len(SYMMETRIES), 1))
    for symmetry in SYMMETRIES:
        for seen, step in enumerate(steps):
            real = steps.index(_on_map(symmetry, *step))
            orders[symmetry, real * share : (real + 1) * share] = seen * share + np.arange(share)
    return orders


def _on_map(symmetry: int, east: Any, south: Any) -> tuple[Any, Any]:
    """Convert an offset in the transformed observation to the offset on the real map."""
    if symmetry & _SWAP_AXES:
        east, south = south, east
    return -east if symmetry & _MIRROR_EAST else east, -south if symmetry & _MIRROR_SOUTH else south


def _window_cells(layout: Layout, reads_corners: bool) -> tuple[Indices, NDArray[np.float64]]:
    """Return the indices of the grid entries to read under each symmetry, and their gains."""
    radius = layout.width // 2
    plane, row, column = np.indices((len(layout.planes), layout.height, layout.width))
    names = np.array(layout.planes)[plane]
    east, south = column - radius, row - radius
    distance = abs(east) + abs(south)
    read = (distance <= radius) | np.isin(names, _WHOLE_WINDOW_PLANES) | reads_corners
    entries = []
    for symmetry in SYMMETRIES:
        x, y = _on_map(symmetry, east[read], south[read])
        entries.append(np.ravel_multi_index((plane[read], y + radius, x + radius), plane.shape))
    common = _is_common(layout)[plane]
    gains = _NEAR_GAIN / np.maximum(distance, 1) * np.where(common, 1.0, _RARE_GAIN)
    return np.array(entries), gains[read]


def _is_common(layout: Layout) -> NDArray[np.bool_]:
    """Say for each plane whether it is usually set in many cells."""
    names = np.array(layout.planes)
    return np.isin(names, ("wall", *SIGHT_MARKS)) | np.char.startswith(names, "visited")


def _stat_moves(names: tuple[str, ...]) -> tuple[Indices, NDArray[np.float32]]:
    """Return, for each symmetry, which stat takes each place and with which sign.

    It transforms each pair of stats named ``*_east`` and ``*_south``, and leaves the rest alone.
    """
    orders = np.tile(np.arange(len(names)), (len(SYMMETRIES), 1))
    signs = np.ones(orders.shape, np.float32)
    for east in bearings_in(names).values():
        for symmetry in SYMMETRIES:
            for place, axis in ((east, (1, 0)), (east + 1, (0, 1))):
                x, y = _on_map(symmetry, *axis)
                orders[symmetry, place], signs[symmetry, place] = east + abs(y), x + y
    return orders, signs
