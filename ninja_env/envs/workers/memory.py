"""Arrays that several processes share."""

from __future__ import annotations

import math
import mmap
import os
import sys
import tempfile
import uuid
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64


class SharedMemory:
    """Memory that the system frees when its last user is gone, however that user ends.

    The standard library's class makes a file on Linux and macOS, which a killed process leaves.

    Attributes:
        descriptors: What a worker must inherit to unpickle this.
    """

    def __init__(self, size: int) -> None:
        self.descriptors: list[int] = []
        self._size = size
        self._tag = f"ninja-env-{uuid.uuid4().hex}"
        if sys.platform != "win32":
            self.descriptors.append(_nameless_file())
            os.ftruncate(self.descriptors[0], size)

    def attach(self) -> mmap.mmap:
        """Map the memory into this process."""
        if sys.platform == "win32":
            return mmap.mmap(-1, self._size, self._tag)
        return mmap.mmap(self.descriptors[0], self._size)

    def close(self) -> None:
        """Allow no more attaching here. What is attached stays valid."""
        while self.descriptors:
            os.close(self.descriptors.pop())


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


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):  # Unlike /dev/shm, it is not kept small in a container.
        return os.memfd_create("ninja-env")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
