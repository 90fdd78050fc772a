"""Leaving the planes and stats that ``hide`` names out of what the engine has recorded."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import LAYER_BITS
from ninja_env.envs.layout import Layout


class Selection:
    """Picks the planes and stats of one layout from those of a game's whole layout."""

    def __init__(self, whole: Layout, shown: Layout, closes_gaps: bool) -> None:
        """Unless it ``closes_gaps``, each plane keeps its bit and a hidden one is cleared."""
        self._stats = [whole.stats.index(name) for name in shown.stats]
        self._layer_count = -(-len((shown if closes_gaps else whole).planes) // LAYER_BITS)
        # For a recorded layer and a shown one, what each byte of the first adds to the second.
        self._tables: dict[tuple[int, int], NDArray[np.uint8]] = {}
        values = np.arange(256, dtype=np.uint8)
        for place, name in enumerate(shown.planes):
            source, bit = divmod(whole.planes.index(name), LAYER_BITS)
            target, new_bit = divmod(place, LAYER_BITS) if closes_gaps else (source, bit)
            table = self._tables.setdefault((source, target), np.zeros_like(values))
            table |= (values >> bit & 1) << new_bit

    def of(
        self, layers: NDArray[np.uint8], stats: NDArray[np.float64]
    ) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        """The shown part of a batch of layers and stats."""
        shown = np.zeros((len(layers), self._layer_count, *layers.shape[2:]), np.uint8)
        for (source, target), table in self._tables.items():
            shown[:, target] |= table.take(layers[:, source])
        return shown, stats.take(self._stats, 1)
