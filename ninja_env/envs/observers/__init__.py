"""The observation modes: each turns the engine's masks and stats into arrays, a batch at a time."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ninja_env.engine import LAYER_BITS, Game, Kinds, ObservationBuffer, SettingError
from ninja_env.envs.layout import Layout, planes_of
from ninja_env.envs.observers.pixels import CELL_PIXELS, PixelPainter

_SMALLEST_PICTURE = 36  # Stable-Baselines3's CnnPolicy fails below this


class Observer(ABC):
    """Encodes observations for one layout. It returns new arrays, unless it is given some.

    Attributes:
        numbers_planes: Whether it knows a plane by its place in the layout, and not in the game.
    """

    numbers_planes = True

    def __init__(self, layout: Layout, kinds: Kinds) -> None:
        self.layout = layout
        self._shape = (len(layout.planes), layout.height, layout.width)

    @abstractmethod
    def make_space(self) -> spaces.Space[Any]:
        """A new space for one observation."""

    @abstractmethod
    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64], out: Any = None) -> Any:
        """A batch of observations from the layers of masks and the row of stats of each.

        It may use the arrays of an earlier batch, ``out``, which saves copying into them.
        """

    def pick(self, batch: Any, index: int) -> Any:
        """One observation of a batch."""
        return batch[index]

    def make_reader(self, games: Sequence[Game], whole: Layout) -> ObservationReader:
        """What turns these games, whose own layout is ``whole``, into observations."""
        return ObservationReader(self, len(games), whole)


class ObservationReader:
    """Turns what the engine has recorded in an `ObservationBuffer` into observations."""

    def __init__(self, observer: Observer, slots: int, whole: Layout | None = None) -> None:
        """``whole`` is the game's layout, which the observer's may add to or hide some of."""
        shown = observer.layout
        whole = whole or shown
        is_whole = (shown.planes, shown.stats) == (whole.planes, whole.stats)
        selection = None if is_whole else _Selection(whole, shown, observer.numbers_planes)
        self.__setstate__((observer, whole.make_buffer(slots), selection))

    def look(self, game: Game) -> Any:
        """The observation of one game, by way of the first slot."""
        self.buffer.record(0, game)
        observer = self.observer
        return observer.pick(observer.encode(*self._shown(self._layers, self._stats)), 0)

    def read(self) -> Any:
        """The batch of observations."""
        return self.observer.encode(*self._shown(self._layers, self._stats))

    def read_into(self, out: Any) -> None:
        """Write the batch of observations into arrays that exist already."""
        batch = self.observer.encode(*self._shown(self._layers, self._stats), out)
        # NumPy skips the copy of an array onto itself.
        if isinstance(batch, dict):
            out["grid"][:], out["stats"][:] = batch["grid"], batch["stats"]
        else:
            out[:] = batch

    def read_some(self, slots: list[int]) -> Any:
        """The observations in some slots, as a batch."""
        layers, stats = self._layers.take(slots, 0), self._stats.take(slots, 0)
        return self.observer.encode(*self._shown(layers, stats))

    def read_each(self, slots: list[int]) -> list[Any]:
        """The observations in some slots, one by one."""
        batch = self.read_some(slots)
        return [self.observer.pick(batch, index) for index in range(len(slots))]

    def _shown(self, layers: NDArray[np.uint8], stats: NDArray[np.float64]) -> tuple[Any, Any]:
        return (layers, stats) if self._selection is None else self._selection.of(layers, stats)

    # The arrays are views of the engine's memory, so a copy must make its own.
    def __getstate__(self) -> tuple[Observer, ObservationBuffer, _Selection | None]:
        return self.observer, self.buffer, self._selection

    def __setstate__(self, state: tuple[Observer, ObservationBuffer, _Selection | None]) -> None:
        self.observer, self.buffer, self._selection = state
        shape = (-1, self.buffer.layer_count, self.buffer.height, self.buffer.width)
        self._layers = view_of(self.buffer.layers, np.uint8).reshape(shape)
        stats = view_of(self.buffer.sheet.values, np.float64)
        self._stats = stats.reshape(len(self._layers), -1)


class GameReader:
    """What an `ObservationReader` is to arrays, for the observers that describe a game itself."""

    def __init__(self, observer: Any, games: Sequence[Game], whole: Layout) -> None:
        self.observer = observer
        self.buffer = whole.make_buffer(len(games))  # The engine's batch loop needs one.
        self._games = games

    def look(self, game: Game) -> Any:
        """The observation of one game."""
        return self.observer.describe(game)

    def read(self) -> Any:
        """The batch of observations."""
        return self.observer.batch_of([self.look(game) for game in self._games])

    def read_into(self, out: Any) -> None:
        """Write the batch of observations into an array that exists already."""
        out[:] = self.read()

    def read_each(self, slots: list[int]) -> list[Any]:
        """The observations in some slots."""
        return [self.look(self._games[slot]) for slot in slots]

    read_some = read_each


class GridObserver(Observer):
    """``Dict(grid=MultiBinary((C, H, W)), stats=Box)``."""

    def make_space(self) -> spaces.Space[Any]:
        stats = spaces.Box(-1.0, 1.0, (len(self.layout.stats),), np.float32)
        return spaces.Dict(grid=spaces.MultiBinary(self._shape), stats=stats)

    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64], out: Any = None) -> Any:
        grid = planes_of(layers, self._shape, out and out["grid"])
        return {"grid": grid, "stats": stats.astype(np.float32)}

    def pick(self, batch: Any, index: int) -> Any:
        return {"grid": batch["grid"][index], "stats": batch["stats"][index]}


class PackedObserver(GridObserver):
    """The grid with eight planes to a byte. `Layout.unpack` gives the planes back."""

    def __init__(self, layout: Layout, kinds: Kinds) -> None:
        super().__init__(layout, kinds)
        layers = -(-len(layout.planes) // LAYER_BITS)
        self._packed_shape = (layers, layout.height, layout.width)
        # A mask's highest bits are no planes, and reach the last layer if there are very many.
        self._last_bits = (1 << len(layout.planes) - (layers - 1) * LAYER_BITS) - 1

    def make_space(self) -> spaces.Space[Any]:
        space: Any = super().make_space()
        grid = spaces.Box(0, 255, (math.prod(self._packed_shape),), np.uint8)
        return spaces.Dict(grid=grid, stats=space["stats"])

    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64], out: Any = None) -> Any:
        packed = layers.copy()
        if len(packed[0]) == LAYER_BITS:
            packed[:, -1] &= self._last_bits
        return {"grid": packed.reshape(len(packed), -1), "stats": stats.astype(np.float32)}


class FlatObserver(Observer):
    """The grid's planes and then the stats, as one float32 vector."""

    def make_space(self) -> spaces.Space[Any]:
        low = np.zeros(math.prod(self._shape) + len(self.layout.stats), np.float32)
        low[-len(self.layout.stats) :] = -1.0
        return spaces.Box(low, np.ones_like(low), dtype=np.float32)

    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64], out: Any = None) -> Any:
        grid = planes_of(layers, self._shape).reshape(len(layers), -1)
        dtype = np.float32 if out is None else None  # NumPy takes only one of the two.
        return np.concatenate([grid, stats], axis=1, out=out, dtype=dtype)


class PixelObserver(Observer):
    """An RGB picture at eight pixels a cell, with the stats as gauges along its bottom edge."""

    numbers_planes = False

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

    def encode(self, layers: NDArray[np.uint8], stats: NDArray[np.float64], out: Any = None) -> Any:
        return self._painter.paint(masks_in(layers), stats, out)


OBSERVERS: dict[str, type[Observer]] = {
    "grid": GridObserver,
    "flat": FlatObserver,
    "pixels": PixelObserver,
    "packed": PackedObserver,
}
"""The modes that give arrays."""
TEXT, DISCRETE = "text", "discrete"
OBS_MODES = (*OBSERVERS, TEXT, DISCRETE)


def masks_in(layers: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Each cell's whole mask, for a batch of layers."""
    cells = np.zeros((len(layers), *layers.shape[2:], 8), np.uint8)
    for layer in range(layers.shape[1]):
        cells[..., layer] = layers[:, layer]
    return cells.view("<i8")[..., 0]


def view_of(column: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """A read-only array over one of the engine's ``vec``s, without a copy."""
    return np.frombuffer(column, dtype)


class _Selection:
    """Picks the planes and stats of one layout from a game's. Those that it lacks stay 0."""

    def __init__(self, whole: Layout, shown: Layout, closes_gaps: bool) -> None:
        """Unless it ``closes_gaps``, each plane keeps its bit and a hidden one is cleared."""
        self._stats = [whole.stats.index(x) if x in whole.stats else 0 for x in shown.stats]
        self._lacking = [place for place, x in enumerate(shown.stats) if x not in whole.stats]
        self._layer_count = -(-len((shown if closes_gaps else whole).planes) // LAYER_BITS)
        # For a recorded layer and a shown one, what each byte of the first adds to the second.
        self._tables: dict[tuple[int, int], NDArray[np.uint8]] = {}
        values = np.arange(256, dtype=np.uint8)
        for place, name in enumerate(shown.planes):
            if name not in whole.planes:
                continue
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
        stats = stats.take(self._stats, 1)
        if self._lacking:
            stats[:, self._lacking] = 0
        return shown, stats
