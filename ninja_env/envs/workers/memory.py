"""Arrays that several processes share."""

from __future__ import annotations

import math
import mmap
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64


class Block:
    """Where some named arrays lie in a stretch of bytes."""

    def __init__(self, arrays: Mapping[str, tuple[tuple[int, ...], Any]]) -> None:
        self.size = 0
        self._places = []
        for name, (shape, dtype) in arrays.items():
            self._places.append((name, shape, np.dtype(dtype), self.size))
            length = math.prod(shape) * np.dtype(dtype).itemsize
            self.size += -(-length // _CACHE_LINE) * _CACHE_LINE

    def bytes_at(self, memory: mmap.mmap, offset: int) -> NDArray[np.uint8]:
        """A new array over one such stretch. It lives for as long as any view of it does."""
        return np.frombuffer(memory, np.uint8, self.size, offset)

    def arrays(self, stretch: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
        """The arrays, as views of a stretch."""
        return {
            name: np.ndarray(shape, dtype, stretch, offset)
            for name, shape, dtype, offset in self._places
        }
