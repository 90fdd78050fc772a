"""The observation modes. Those here turn the engine's masks and stats into arrays."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy import empty  # Python cannot cache a look-up in NumPy's module.
from numpy.typing import NDArray

from ninja_env.engine import LAYER_BITS, Game, ObservationBuffer, SettingError, expand_planes
from ninja_env.envs.layout import Layout, planes_of
from ninja_env.envs.observers.pixels import CELL_PIXELS, PixelPainter

Layers = NDArray[np.uint8]
Stats = NDArray[np.float64]

_INT8, _FLOAT32 = np.dtype(np.int8), np.dtype(np.float32)  # NumPy takes these quicker than types.
_SMALLEST_PICTURE = 36  # Stable-Baselines3's CnnPolicy fails below this


class Recording:
    """A buffer in which the engine records games, and arrays over its memory.

    Those of a ``batch`` have a first axis of that length, and those of one game have none.
    """

    def __init__(self, buffer: ObservationBuffer, *batch: int) -> None:
        self.buffer = buffer
        layers: Any = buffer.layers
        stats: Any = buffer.sheet.values
        shape = (*batch, -1, buffer.height, buffer.width)
        self.bytes = layers  # A kernel reads these quicker than an array.
        self.layers = np.frombuffer(layers, np.uint8).reshape(shape)
        self.stats = np.frombuffer(stats, np.float64).reshape(*batch, -1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recording, (self.buffer, *self.stats.shape[:-1])


class Observer(ABC):
    """Turns games into observations, which share no memory with it or with each other.

    Attributes:
        layout: What it shows.
        whole: The game's own layout, which ``layout`` may add to or hide some of.
    """

    def __init__(self, game: Game, layout: Layout, whole: Layout) -> None:
        self.layout = layout
        self.whole = whole
        self._own = Recording(whole.make_buffer(1))

    @abstractmethod
    def make_space(self) -> spaces.Space[Any]:
        """A new space for one observation."""

    @abstractmethod
    def look(self, game: Game) -> Any:
        """The observation of a game that has started."""

    def read(self, games: Sequence[Game], recorded: Recording, out: Any = None) -> Any:
        """The observations of a batch. It may use the arrays ``out``, which saves a copy."""
        return tuple(map(self.look, games))

    def read_some(self, games: Sequence[Game], recorded: Recording, slots: list[int]) -> Any:
        """Those in some slots of a batch, for `pick`."""
        return [self.look(games[slot]) for slot in slots]


class ArrayObserver(Observer):
    """Encodes what the engine has recorded, for one game or for a whole batch at a time."""

    numbers_planes = True  # Whether it knows a plane by its place in the layout, not in the game

    def __init__(self, game: Game, layout: Layout, whole: Layout) -> None:
        super().__init__(game, layout, whole)
        self._shape = (len(layout.planes), layout.height, layout.width)
        is_whole = (layout.planes, layout.stats) == (whole.planes, whole.stats)
        self._selection = None if is_whole else _Selection(whole, layout, self.numbers_planes)

    @abstractmethod
    def encode(self, layers: Layers, stats: Stats, out: Any = None) -> Any:
        """An observation, or a batch of them, from the masks and the stats that it shows."""

    def look(self, game: Game) -> Any:
        own = self._own
        own.buffer.record(0, game)
        return self._shown(own.layers, own.stats)

    def read(self, games: Sequence[Game], recorded: Recording, out: Any = None) -> Any:
        return self._shown(recorded.layers, recorded.stats, out)

    def read_some(self, games: Sequence[Game], recorded: Recording, slots: list[int]) -> Any:
        return self._shown(recorded.layers.take(slots, 0), recorded.stats.take(slots, 0))

    def _shown(self, layers: Layers, stats: Stats, out: Any = None) -> Any:
        if self._selection is not None:
            layers, stats = self._selection.of(layers, stats)
        return self.encode(layers, stats, out)

    def _stats_space(self) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (len(self.layout.stats),), np.float32)


class GridObserver(ArrayObserver):
    """``Dict(grid=MultiBinary((C, H, W)), stats=Box)``."""

    def make_space(self) -> spaces.Space[Any]:
        return spaces.Dict(grid=spaces.MultiBinary(self._shape), stats=self._stats_space())

    def encode(self, layers: Layers, stats: Stats, out: Any = None) -> Any:
        grid = planes_of(layers, self._shape, out and out["grid"])
        return {"grid": grid, "stats": stats.astype(_FLOAT32)}

    def look(self, game: Game) -> Any:
        """The usual case calls the kernel itself, since calls are most of what one step costs."""
        own, (planes, height, width) = self._own, self._shape
        own.buffer.record(0, game)
        if self._selection is None:
            grid = empty(self._shape, _INT8)
            if expand_planes(own.bytes, grid, planes, height * width):
                return {"grid": grid, "stats": own.stats.astype(_FLOAT32)}
        return self._shown(own.layers, own.stats)


class PackedObserver(ArrayObserver):
    """The grid with eight planes to a byte. `Layout.unpack` gives the planes back."""

    def make_space(self) -> spaces.Space[Any]:
        grid = spaces.Box(0, 255, (math.prod(self.layout.packed_shape),), np.uint8)
        return spaces.Dict(grid=grid, stats=self._stats_space())

    def encode(self, layers: Layers, stats: Stats, out: Any = None) -> Any:
        packed = layers.copy()
        # A mask's highest bits are no planes, and reach the last layer if there are very many.
        if (last_bits := self._shape[0] - (LAYER_BITS - 1) * LAYER_BITS) > 0:
            packed[..., -1, :, :] &= (1 << last_bits) - 1
        return {"grid": packed.reshape(*stats.shape[:-1], -1), "stats": stats.astype(_FLOAT32)}


class FlatObserver(ArrayObserver):
    """The grid's planes and then the stats, as one float32 vector."""

    def make_space(self) -> spaces.Space[Any]:
        low = np.append(np.zeros(self._shape, np.float32), self._stats_space().low)
        return spaces.Box(low, np.ones_like(low), dtype=np.float32)

    def encode(self, layers: Layers, stats: Stats, out: Any = None) -> Any:
        grid = planes_of(layers, self._shape).reshape(*stats.shape[:-1], -1)
        dtype = _FLOAT32 if out is None else None  # NumPy takes only one of the two.
        return np.concatenate((grid, stats), -1, out, dtype=dtype)


class PixelObserver(ArrayObserver):
    """An RGB picture at eight pixels a cell, with the stats as gauges along its bottom edge."""

    numbers_planes = False

    def __init__(self, game: Game, layout: Layout, whole: Layout) -> None:
        super().__init__(game, layout, whole)
        if min(layout.height, layout.width) * CELL_PIXELS < _SMALLEST_PICTURE:
            raise SettingError(
                f"view={layout.view} is too small a picture for a CNN: "
                "use view=5 or more with obs_mode='pixels'."
            )
        self._painter = PixelPainter(game.rules.kinds, *self._shape[1:], len(layout.stats))

    def make_space(self) -> spaces.Space[Any]:
        return spaces.Box(0, 255, self._painter.shape, np.uint8)

    def encode(self, layers: Layers, stats: Stats, out: Any = None) -> Any:
        return self._painter.paint(masks_in(layers), stats, out)


OBSERVERS: dict[str, type[ArrayObserver]] = {
    "grid": GridObserver,
    "flat": FlatObserver,
    "pixels": PixelObserver,
    "packed": PackedObserver,
}
"""The modes that give arrays."""
TEXT, DISCRETE = "text", "discrete"
OBS_MODES = (*OBSERVERS, TEXT, DISCRETE)


def pick(batch: Any, index: int) -> Any:
    """One observation of a batch."""
    if type(batch) is dict:
        return {"grid": batch["grid"][index], "stats": batch["stats"][index]}
    return batch[index]


def masks_in(layers: Layers) -> NDArray[np.int64]:
    """Each cell's whole mask."""
    *batch, count, height, width = layers.shape
    cells = np.zeros((*batch, height, width, 8), np.uint8)
    for layer in range(count):
        cells[..., layer] = layers[..., layer, :, :]
    return cells.view("<i8")[..., 0]


class _Selection:
    """Picks the planes and stats of one layout from a game's. Those that it lacks stay 0."""

    def __init__(self, whole: Layout, shown: Layout, closes_gaps: bool) -> None:
        """Unless it ``closes_gaps``, each plane keeps its bit and a hidden one is cleared."""
        places = {name: place for place, name in enumerate(whole.stats)}
        self._stats = np.array([places.get(name, 0) for name in shown.stats])
        self._lacking = np.flatnonzero([name not in places for name in shown.stats])
        self._shape = (shown if closes_gaps else whole).packed_shape
        # For a recorded layer and a shown one, what each byte of the first adds to the second.
        self._tables: dict[tuple[int, int], NDArray[np.uint8]] = {}
        values = np.arange(256, dtype=np.uint8)
        for place, name in enumerate(shown.planes):
            if name in whole.planes:
                source, bit = divmod(whole.planes.index(name), LAYER_BITS)
                target, new_bit = divmod(place, LAYER_BITS) if closes_gaps else (source, bit)
                table = self._tables.setdefault((source, target), np.zeros_like(values))
                table |= (values >> bit & 1) << new_bit

    def of(self, layers: Layers, stats: Stats) -> tuple[Layers, Stats]:
        """The shown part of some layers and stats."""
        shown = np.zeros(stats.shape[:-1] + self._shape, np.uint8)
        for (source, target), table in self._tables.items():
            layer = shown[..., target, :, :]
            layer |= table.take(layers[..., source, :, :])
        stats = stats.take(self._stats, -1)
        if len(self._lacking):
            stats[..., self._lacking] = 0
        return shown, stats
