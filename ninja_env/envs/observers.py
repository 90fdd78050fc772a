"""The observation modes: each turns the engine's masks and stats into arrays, a batch at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ninja_env.engine.checks import SettingError
from ninja_env.engine.kinds import Kinds
from ninja_env.engine.observation import Sightings
from ninja_env.envs.layout import Layout
from ninja_env.envs.pixels import CELL_PIXELS, PixelPainter

_SMALLEST_PICTURE = 36  # Stable-Baselines3's CnnPolicy fails below this


class Observer(ABC):
    """Encodes observations for one layout. Every array that it returns is new."""

    def __init__(self, layout: Layout, kinds: Kinds) -> None:
        self.layout = layout

    @abstractmethod
    def make_space(self) -> spaces.Space[Any]:
        """A new space for one observation."""

    @abstractmethod
    def encode(self, masks: NDArray[np.int64], stats: NDArray[np.float64]) -> Any:
        """A batch of observations from a row of masks and a row of stats for each."""

    def pick(self, batch: Any, index: int) -> Any:
        """One observation of a batch."""
        return batch[index]

    def read(self, sightings: Sightings, slots: list[int] | None = None) -> Any:
        """Encode all that the engine has recorded, or only some slots."""
        layout = self.layout
        masks = view_of(sightings.masks, np.int64).reshape(-1, layout.height * layout.width)
        stats = view_of(sightings.stats, np.float64).reshape(len(masks), -1)
        if slots is None:
            return self.encode(masks, stats)
        return self.encode(masks.take(slots, axis=0), stats.take(slots, axis=0))


class GridObserver(Observer):
    """``Dict(grid=MultiBinary((C, H, W)), stats=Box)``."""

    def __init__(self, layout: Layout, kinds: Kinds) -> None:
        super().__init__(layout, kinds)
        self._shape = (len(layout.planes), layout.height, layout.width)
        planes = np.arange(len(layout.planes))
        self._byte_count = (len(planes) + 7) // 8
        self._byte_of_plane = planes // 8
        self._bit_of_entry = np.repeat(1 << planes % 8, layout.height * layout.width).astype("u1")

    def make_space(self) -> spaces.Space[Any]:
        stats = spaces.Box(-1.0, 1.0, (len(self.layout.stats),), np.float32)
        return spaces.Dict(grid=spaces.MultiBinary(self._shape), stats=stats)

    def encode(self, masks: NDArray[np.int64], stats: NDArray[np.float64]) -> Any:
        grid = self.expand(masks).reshape(-1, *self._shape)
        return {"grid": grid, "stats": stats.astype(np.float32)}

    def pick(self, batch: Any, index: int) -> Any:
        return {"grid": batch["grid"][index], "stats": batch["stats"][index]}

    def expand(self, masks: NDArray[np.int64]) -> NDArray[np.int8]:
        """Each row of masks as its planes, one after another."""
        # Copying each plane's byte first leaves NumPy long runs of bytes, which it does fastest.
        parts = np.empty((len(masks), self._byte_count, masks.shape[1]), np.uint8)
        parts[:, 0] = masks
        for byte in range(1, self._byte_count):
            parts[:, byte] = masks >> 8 * byte
        planes = parts.take(self._byte_of_plane, axis=1).reshape(len(masks), -1)
        planes &= self._bit_of_entry
        return np.not_equal(planes, 0, out=planes.view(np.bool_)).view(np.int8)


class FlatObserver(Observer):
    """The grid's planes and then the stats, as one float32 vector."""

    def __init__(self, layout: Layout, kinds: Kinds) -> None:
        super().__init__(layout, kinds)
        self._grid = GridObserver(layout, kinds)
        self._grid_size = len(layout.planes) * layout.height * layout.width

    def make_space(self) -> spaces.Space[Any]:
        low = np.zeros(self._grid_size + len(self.layout.stats), np.float32)
        low[self._grid_size :] = -1.0
        return spaces.Box(low, np.ones_like(low), dtype=np.float32)

    def encode(self, masks: NDArray[np.int64], stats: NDArray[np.float64]) -> Any:
        return np.concatenate([self._grid.expand(masks), stats], axis=1, dtype=np.float32)


class PixelObserver(Observer):
    """An RGB picture at eight pixels a cell, with the stats as gauges along its bottom edge."""

    def __init__(self, layout: Layout, kinds: Kinds) -> None:
        super().__init__(layout, kinds)
        if min(layout.height, layout.width) * CELL_PIXELS < _SMALLEST_PICTURE:
            raise SettingError(
                f"view={layout.view} is too small a picture for a CNN: "
                "use view=5 or more with obs_mode='pixels'."
            )
        self._painter = PixelPainter(kinds, layout.height, layout.width, len(layout.stats))

    def make_space(self) -> spaces.Space[Any]:
        shape = (self.layout.height * CELL_PIXELS, self.layout.width * CELL_PIXELS, 3)
        return spaces.Box(0, 255, shape, np.uint8)

    def encode(self, masks: NDArray[np.int64], stats: NDArray[np.float64]) -> Any:
        return self._painter.paint(masks, stats)


OBSERVERS: dict[str, type[Observer]] = {
    "grid": GridObserver,
    "flat": FlatObserver,
    "pixels": PixelObserver,
}


def view_of(column: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """A read-only array over one of the engine's ``vec``s, without a copy."""
    return np.frombuffer(column, dtype)
