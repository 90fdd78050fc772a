"""What a dungeon keeps in order to find its pieces quickly by their cells."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.runtime.copying import Copyable

# With fewer pieces than this, or fewer scans at one moment, an index costs more than it saves.
_MANY_PIECES: Final = 200
_MANY_SCANS: Final = 8


@final
class SpatialIndex(Copyable):
    """Finds a level's creatures and loose pieces: by a scan, or among very many by an index."""

    def __init__(self, cells: i64, creatures: list[Creature], loose: list[DungeonElement]) -> None:
        self._cells = cells
        self._creatures = creatures
        self._loose = loose
        self._moment: i64 = 0
        self._scans: i64 = 0
        # Nobody is taken out of these: the grid and the pieces say who is still there.
        self.occupants: list[Creature | None] | None = None
        self.piles: dict[int, list[DungeonElement]] | None = None

    def follow(self, piece: DungeonElement) -> None:
        """Take note of a creature or something loose that has come to its cell."""
        if self.occupants is None and self.piles is None:
            return
        if not isinstance(piece, Creature):
            self._add_to_pile(piece)
        elif self.occupants is not None:
            self.occupants[piece.cell] = piece

    def creature_on(self, cell: Cell, now: i64) -> Creature | None:
        """The creature on a cell, of which the grid says that it has one."""
        if self.occupants is not None:
            return self.occupants[cell]
        # The player comes first, and is what nearly every look-up finds.
        for place, creature in enumerate(self._creatures):
            if creature.cell == cell:
                if place > _MANY_PIECES:
                    self._count_long_scan(now)
                return creature
        return None

    def pile(self, cell: Cell) -> list[DungeonElement]:
        """Whatever lies on a cell, oldest first."""
        if self.piles is None:
            if len(self._loose) <= _MANY_PIECES:
                return [piece for piece in self._loose if piece.cell == cell]
            self.piles = {}
            for piece in self._loose:
                self._add_to_pile(piece)
        return [piece for piece in self.piles.get(cell, []) if piece.in_play and piece.cell == cell]

    def clear(self) -> None:
        """Let go of the pieces that have left."""
        self.occupants = None
        self.piles = None

    def _add_to_pile(self, piece: DungeonElement) -> None:
        if self.piles is not None:
            pile = [other for other in self.pile(piece.cell) if other is not piece]
            older = [other for other in pile if other.arrival_number < piece.arrival_number]
            pile.insert(len(older), piece)
            self.piles[piece.cell] = pile

    def _count_long_scan(self, now: i64) -> None:
        self._scans = self._scans + 1 if now == self._moment else 1
        self._moment = now
        if self._scans > _MANY_SCANS:
            self.occupants = [None] * self._cells
            for creature in self._creatures:
                self.follow(creature)
