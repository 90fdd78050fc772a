"""The shared memory in which every process leaves the results of its envs."""

from __future__ import annotations

import math
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ninja_env.envs.env import NinjaEnv
from ninja_env.processes import SharedMemory

COLUMNS: dict[str, type[np.generic]] = {
    "rewards": np.float64,
    "terminated": np.uint8,
    "truncated": np.uint8,
    "won": np.uint8,
    "seeds": np.int64,
    "returns": np.float64,
    "lengths": np.int64,
    "scores": np.int64,
    "adds_info": np.uint8,
}
"""The columns of the engine's `Batch`."""

_CACHE_LINE = 64
_LENT_BLOCKS = 4
_SPARE_BLOCK = _LENT_BLOCKS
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
        holds_observations: False for texts, which have no fixed size, and go through the pipes.
    """

    def __init__(self, env: NinjaEnv, count: int) -> None:
        space = env.observation_space
        parts: Any = space.spaces if isinstance(space, spaces.Dict) else {_WHOLE: space}
        self.holds_observations = not isinstance(space, spaces.Text)
        if not self.holds_observations:
            parts = {}
        rows = {"scores": len(env.game.score_names), "totals": len(env.game.ledger.table.names)}
        dtypes = {**COLUMNS, "totals": np.float64}
        self._table = Block({key: ((rows.get(key, 1), count), dtypes[key]) for key in dtypes})
        self._block = Block({key: ((count, *one.shape), one.dtype) for key, one in parts.items()})
        self.memory = SharedMemory(self._table.size + (_LENT_BLOCKS + 1) * self._block.size)
        self._attach()

    def free_block(self) -> int | None:
        """A block that may be written to, unless it holds no observations."""
        if not self.holds_observations:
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

    def blocks_for(self, slots: slice) -> list[Any]:
        """Where the observations of some envs go, in each block."""
        blocks = [self._block.arrays(self._stretch(block)) for block in range(_LENT_BLOCKS + 1)]
        cut = [{key: array[slots] for key, array in arrays.items()} for arrays in blocks]
        return [arrays.get(_WHOLE, arrays) for arrays in cut]

    def __getstate__(self) -> tuple[Block, Block, SharedMemory]:
        return self._table, self._block, self.memory

    def __setstate__(self, state: tuple[Block, Block, SharedMemory]) -> None:
        self._table, self._block, self.memory = state
        self._attach()

    def _attach(self) -> None:
        self._mapped = self.memory.attach()
        self._loans: list[weakref.ref[NDArray[np.uint8]] | None] = [None] * _LENT_BLOCKS
        self.columns = self._table.arrays(np.frombuffer(self._mapped, np.uint8, self._table.size))

    def _stretch(self, block: int) -> NDArray[np.uint8]:
        """A new array over one block. It lives for as long as any view of it does."""
        size = self._block.size
        return np.frombuffer(self._mapped, np.uint8, size, self._table.size + block * size)
