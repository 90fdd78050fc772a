"""The shared memory in which every process leaves the results of its envs."""

from __future__ import annotations

import math
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.vector.share import Share
from ninja_env.processes import SharedMemory

COLUMNS: dict[str, type[np.generic]] = {
    **dict.fromkeys(["rewards", "returns"], np.float64),
    **dict.fromkeys(["terminated", "truncated", "won", "adds_info"], np.uint8),
    **dict.fromkeys(["seeds", "lengths", "scores"], np.int64),
}
"""The columns of the engine's `Batch`."""

_CACHE_LINE = 64
_BLOCKS = 5
_SPARE_BLOCK = _BLOCKS - 1  # It is copied, and the others are lent.
_WHOLE = ""  # the key of an observation that is no dict


class Block:
    """Where some named arrays lie in a stretch of bytes."""

    def __init__(self, arrays: Mapping[str, tuple[tuple[int, ...], Any]]) -> None:
        self.size = 0
        self._places = []
        for name, (shape, dtype) in arrays.items():
            self._places.append((name, shape, np.dtype(dtype), self.size))
            length = math.prod(shape) * np.dtype(dtype).itemsize
            self.size += -(-length // _CACHE_LINE) * _CACHE_LINE

    def arrays(self, stretch: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
        """The arrays, as views of a stretch."""
        return {
            name: np.ndarray(shape, dtype, stretch, offset)
            for name, shape, dtype, offset in self._places
        }


class SharedResults:
    """A table of columns, followed by several blocks that each hold a batch of observations.

    Observations are too large to copy, so the user is lent the block that they were written to.
    It is not written to again while any array over it is alive.

    Attributes:
        columns: Each of `COLUMNS`, and the reward terms' ``totals``, as rows of one entry per env.
    """

    def __init__(self, env: NinjaEnv, count: int, memory: SharedMemory | None) -> None:
        """The first process makes the ``memory``, and the others are given it."""
        space = env.observation_space
        parts: Any = space.spaces if isinstance(space, spaces.Dict) else {_WHOLE: space}
        if isinstance(space, spaces.Text):  # Texts have no fixed size, and go through the pipes.
            parts = {}
        rows = {"scores": len(env.game.score_names), "totals": len(env.game.ledger.table.names)}
        dtypes = {**COLUMNS, "totals": np.float64}
        self._table = Block({key: ((rows.get(key, 1), count), dtypes[key]) for key in dtypes})
        self._block = Block({key: ((count, *one.shape), one.dtype) for key, one in parts.items()})
        self.memory = memory or SharedMemory(self._table.size + _BLOCKS * self._block.size)
        self._mapped = self.memory.attach()
        self._loans: list[weakref.ref[NDArray[np.uint8]] | None] = [None] * _SPARE_BLOCK
        self.columns = self._table.arrays(np.frombuffer(self._mapped, np.uint8, self._table.size))

    def free_block(self) -> int | None:
        """A block that may be written to, unless it holds no observations."""
        if not self._block.size:
            return None
        for block, loan in enumerate(self._loans):
            if loan is None or loan() is None:
                return block
        return _SPARE_BLOCK

    def lend(self, block: int) -> Any:
        """The observations in a block, to keep. If all other blocks are in use, they are a copy."""
        stretch = self._stretch(block)
        if block == _SPARE_BLOCK:
            stretch = stretch.copy()
        else:
            self._loans[block] = weakref.ref(stretch)
        arrays = self._block.arrays(stretch)
        return arrays.get(_WHOLE, arrays)

    def blocks_for(self, run: slice) -> list[dict[str, NDArray[Any]]]:
        """Where the observations of some envs go, in each block."""
        blocks = [self._block.arrays(self._stretch(block)) for block in range(_BLOCKS)]
        return [{key: array[run] for key, array in arrays.items()} for arrays in blocks]

    def _stretch(self, block: int) -> NDArray[np.uint8]:
        """A new array over one block. It lives for as long as any view of it does."""
        size = self._block.size
        return np.frombuffer(self._mapped, np.uint8, size, self._table.size + block * size)


class PublishingShare(Share):
    """A `Share` that fills one run of the `SharedResults`. Slots count from its own first env.

    A method that takes a ``block`` also writes the observations there.
    """

    def __init__(
        self, run: slice, total: int, limit: Any, settings: Mapping[str, Any], memory: Any = None
    ) -> None:
        super().__init__(count := run.stop - run.start, limit, settings)
        self.results = results = SharedResults(self.first, total, memory)
        if memory:
            memory.close()
        self.ended, self.added_infos = self.batch.ended, self.batch.added_infos
        self._blocks = results.blocks_for(run)
        self._totals = results.columns["totals"][:, run]
        own = {name: np.frombuffer(getattr(self.batch, name), x) for name, x in COLUMNS.items()}
        self._columns = [(results.columns[x][:, run], own[x].reshape(-1, count)) for x in COLUMNS]

    def start(self, slots: Sequence[int], seeds: Sequence[int | None]) -> None:
        super().start(slots, seeds)
        self.publish(None)

    def restore(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        super().restore(snapshots, seeds)
        self.publish(None)

    def restart(self, slots: list[int], block: int | None = None) -> Any:
        last = super().restart(slots)
        self.publish(block)
        return last

    def step(self, actions: bytes, block: int | None) -> list[int]:
        batch = self.batch
        ended = batch.step(np.frombuffer(actions, np.int64))
        assert ended is not None
        totals: Any = batch.reward_totals([slot for slot in ended if batch.terminated[slot]])
        self._totals[:] = np.frombuffer(totals, np.float64).reshape(self._totals.shape)
        self.publish(block)
        return ended

    def publish(self, block: int | None) -> None:
        for shared, own in self._columns:
            shared[:] = own
        if block is not None:
            places = self._blocks[block]
            observations = self.observe(places.get(_WHOLE, places))
            for key, place in places.items():  # NumPy skips the copy of an array onto itself.
                place[:] = observations if key == _WHOLE else observations[key]
