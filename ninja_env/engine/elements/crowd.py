"""Finding a piece among thousands without looking at them all."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.runtime.copying import Copyable

CROWDED: Final = 200
"""With fewer pieces than this, a scan is quicker and smaller than an index."""


@final
class Crowd(Copyable):
    """The pieces of a crowded level, by cell."""

    def __init__(self, cells: i64, pieces: list[DungeonElement]) -> None:
        # Nobody is taken out of here: the grid says whether a cell still has a creature.
        self.last_comers: list[Creature | None] = [None] * cells
        self._piles: dict[int, list[DungeonElement]] = {}
        for piece in pieces:
            self.add(piece)

    def add(self, piece: DungeonElement) -> None:
        """Record that a creature or something loose has come to its cell."""
        if isinstance(piece, Creature):
            self.last_comers[piece.cell] = piece
            return
        pile = [other for other in self.pile(piece.cell) if other is not piece]
        pile.insert(len([old for old in pile if old.arrival_number < piece.arrival_number]), piece)
        self._piles[piece.cell] = pile

    def pile(self, cell: Cell) -> list[DungeonElement]:
        """Whatever lies on a cell, oldest first."""
        known = self._piles.get(cell, [])
        return [piece for piece in known if piece.in_play and piece.cell == cell]
