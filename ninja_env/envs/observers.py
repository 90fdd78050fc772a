"""The observation modes: each turns the engine's masks and stats into arrays, a batch at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ninja_env.engine import LAYER_BITS, Kinds, ObservationBuffer, SettingError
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
    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64]) -> Any:
        """A batch of observations from the layers of masks and the row of stats of each."""

    def pick(self, batch: Any, index: int) -> Any:
        """One observation of a batch."""
        return batch[index]


class ObservationReader:
    """Turns what the engine has recorded in an `ObservationBuffer` into observations."""

    def __init__(self, observer: Observer, slots: int) -> None:
        self.__setstate__((observer, observer.layout.make_buffer(slots)))

    def read(self) -> Any:
        """The batch of observations."""
        return self.observer.encode(self._layers, self._stats)

    def read_each(self, slots: list[int]) -> list[Any]:
        """The observations in some slots, one by one."""
        batch = self.observer.encode(self._layers.take(slots, 0), self._stats.take(slots, 0))
        return [self.observer.pick(batch, index) for index in range(len(slots))]

    # The arrays are views of the engine's memory, so a copy must make its own.
    def __getstate__(self) -> tuple[Observer, ObservationBuffer]:
        return self.observer, self.buffer

    def __setstate__(self, state: tuple[Observer, ObservationBuffer]) -> None:
        self.observer, self.buffer = state
        shape = (-1, self.buffer.layer_count, self.buffer.height, self.buffer.width)
        self._layers = view_of(self.buffer.layers, np.uint8).reshape(shape)
        stats = view_of(self.buffer.sheet.values, np.float64)
        self._stats = stats.reshape(len(self._layers), -1)


class GridObserver(Observer):
    """``Dict(grid=MultiBinary((C, H, W)), stats=Box)``."""

    def __init__(self, layout: Layout, kinds: Kinds) -> None:
        super().__init__(layout, kinds)
        self._shape = (len(layout.planes), layout.height, layout.width)
        planes = np.arange(len(layout.planes))
        self._layer_of_plane = planes // LAYER_BITS
        self._bits = np.empty((1, *self._shape), np.uint8)
        self._bits[:] = (1 << planes % LAYER_BITS)[:, None, None]

    def make_space(self) -> spaces.Space[Any]:
        stats = spaces.Box(-1.0, 1.0, (len(self.layout.stats),), np.float32)
        return spaces.Dict(grid=spaces.MultiBinary(self._shape), stats=stats)

    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64]) -> Any:
        # Copying each plane's layer first leaves NumPy long runs of bytes to work on in place.
        planes = layers.take(self._layer_of_plane, 1)
        planes &= self._bits
        return {"grid": np.sign(planes, planes).view(np.int8), "stats": stats.astype(np.float32)}

    def pick(self, batch: Any, index: int) -> Any:
        return {"grid": batch["grid"][index], "stats": batch["stats"][index]}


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

    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64]) -> Any:
        grid = self._grid.encode(layers, stats)["grid"].reshape(-1, self._grid_size)
        return np.concatenate([grid, stats], axis=1, dtype=np.float32)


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

    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64]) -> Any:
        shifts = np.arange(layers.shape[1])[:, None, None] * LAYER_BITS
        return self._painter.paint((layers.astype(np.int64) << shifts).sum(axis=1), stats)


OBSERVERS: dict[str, type[Observer]] = {
    "grid": GridObserver,
    "flat": FlatObserver,
    "pixels": PixelObserver,
}


def view_of(column: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """A read-only array over one of the engine's ``vec``s, without a copy."""
    return np.frombuffer(column, dtype)
