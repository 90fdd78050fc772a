"""The living enemies, and the marks that show their state on the map."""

from __future__ import annotations

from typing import final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.enemy import Enemy
from ninja_env.engine.elements.kinds import Kinds
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.actor import place_in
from ninja_env.engine.runtime.copying import Copyable


@final
class EnemyIndex(Copyable):
    """Keeps each enemy's ``wounded``, ``resting`` and ``asleep`` bits up to date."""

    def __init__(self, grid: Grid, kinds: Kinds) -> None:
        self.enemies = vec[Enemy](capacity=4)
        self._grid = grid
        self._wounded = kinds.wounded
        self._resting = kinds.resting
        self._asleep = kinds.asleep

    def add(self, enemy: Enemy) -> None:
        self.enemies = append(self.enemies, enemy)

    def remove(self, enemy: Enemy) -> None:
        self.enemies, _ = pop(self.enemies, place_in(self.enemies, enemy))

    def forget_the_dead(self) -> None:
        """A ``vec`` keeps what was taken out of it alive, until it is copied."""
        self.enemies = self.enemies[:]

    def nearest_to(self, element: DungeonElement) -> Enemy | None:
        """The enemy with the smallest gap to an element, and of several the oldest."""
        nearest: Enemy | None = None
        least: i64 = 0
        for enemy in self.enemies:
            gap = enemy.gap_to(element)
            if nearest is None or gap < least:
                nearest = enemy
                least = gap
        return nearest

    def show_marks(self) -> None:
        wounded = self._wounded
        resting = self._resting
        asleep = self._asleep
        for enemy in self.enemies:
            bits = enemy.bits & ~(wounded | resting | asleep)
            if wounded and enemy.health < enemy.max_health:
                bits |= wounded
            if resting and enemy.resting:
                bits |= resting
            if asleep and enemy.asleep:
                bits |= asleep
            if bits != enemy.bits:
                self._grid.replace(enemy.cell, enemy.bits, bits)
                enemy.bits = bits
