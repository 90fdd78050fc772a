"""Adding up tensors among the processes of one machine, with much less delay than Gloo has."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ninja_env.processes import SharedMemory

if TYPE_CHECKING:
    from torch import Tensor

_SLOT_BYTES = 2**22
_KNOCK = b"."


@dataclass
class Link:
    """Each process leaves its tensor in shared memory, waits for the others, and adds them all.

    The leader has a socket to each of the others, which also tells when one of them has ended.
    """

    rank: int
    size: int
    memory: SharedMemory
    sockets: list[int]
    # A process may write its next tensor while another still reads, so two sets of slots alternate.
    _turn = 0

    @classmethod
    def for_leader(cls, size: int) -> Link:
        return cls(0, size, SharedMemory(2 * size * _SLOT_BYTES), [])

    @property
    def descriptors(self) -> list[int]:
        """What a worker must inherit to use this link."""
        return [*self.memory.descriptors, *self.sockets]

    @contextmanager
    def for_worker(self, rank: int) -> Iterator[Link]:
        """Make the link of a worker, which must be started within the block."""
        near, far = socket.socketpair()
        self.sockets.append(near.detach())
        with far:
            yield Link(rank, self.size, self.memory, [far.fileno()])

    def close(self) -> None:
        self.memory.close()
        while self.sockets:
            os.close(self.sockets.pop())

    def add_up(self, tensor: Tensor) -> None:
        """Replace a flat tensor on the CPU with the sum of every process's."""
        length = _SLOT_BYTES // tensor.element_size()
        for start in range(0, len(tensor), length):
            part = tensor[start : start + length]
            self._turn ^= 1
            slots = self._slots[self._turn].view(part.dtype)[:, : len(part)]
            slots[self.rank] = part
            self._wait_for_all()
            part.copy_(slots[0])  # All add in the same order, so that they round alike.
            for slot in slots[1:]:
                part.add_(slot)

    def _wait_for_all(self) -> None:
        """Each worker tells the leader that it is here, and the leader then answers them all."""
        for each in self.sockets:
            if self.rank:
                os.write(each, _KNOCK)
            if not os.read(each, len(_KNOCK)):
                raise EOFError
        for each in () if self.rank else self.sockets:
            os.write(each, _KNOCK)

    @cached_property
    def _slots(self) -> Tensor:
        import torch

        return torch.frombuffer(self.memory.attach(), dtype=torch.uint8).view(2, self.size, -1)
