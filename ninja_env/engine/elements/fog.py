"""The player's memory of a map that it cannot see all at once."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ninja_env.engine.elements.kinds import Kinds
from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.sight import FieldOfView
from ninja_env.engine.runtime.copying import Copyable


@final
class Fog(Copyable):
    """What the player knows of a map.

    Attributes:
        known: The map as the player has it. A cell in sight is as it really is. A remembered one
            has the tile and the items that it had when last seen, and no creature.
    """

    def __init__(self, grid: Grid, kinds: Kinds, radius: i64) -> None:
        self.known = Grid(grid.width, grid.height, kinds.unknown)
        self._grid = grid
        self._kinds = kinds
        self._view = FieldOfView(grid, kinds.opaque, radius)
        self._stale = True

    def forget(self) -> None:
        """Make the next `look` cast its lines afresh, because the terrain has changed."""
        self._stale = True

    def look(self, origin: Cell) -> None:
        """Bring `known` up to date with what can be seen from a cell."""
        kinds = self._kinds
        view = self._view
        seen = self.known.masks
        if self._stale or origin != view.origin:
            passing = kinds.creatures | kinds.wounded | kinds.resting | kinds.asleep
            cells, remembered = view.cells, kinds.remembered
            for index in range(view.count):
                cell = i64(cells[index])
                seen[cell] = seen[cell] & ~passing | remembered
            view.cast(origin)
            self._stale = False
        masks, cells, kept = self._grid.masks, view.cells, kinds.trail
        for index in range(view.count):
            cell = i64(cells[index])
            seen[cell] = seen[cell] & kept | masks[cell]

    def learn_terrain(self) -> None:
        """Remember the tile of every cell that has never been seen."""
        kinds = self._kinds
        for cell in range(len(self._grid.masks)):
            if self.known.has(cell, kinds.unknown):
                tile = self._grid.masks[cell] & kinds.tiles
                self.known.replace(cell, kinds.unknown, tile | kinds.remembered)
