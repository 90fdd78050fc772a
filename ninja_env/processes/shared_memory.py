"""Memory that several processes share."""

from __future__ import annotations

import mmap
import os
import sys
import tempfile
import uuid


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


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):  # Unlike /dev/shm, it is not kept small in a container.
        return os.memfd_create("ninja-env")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
