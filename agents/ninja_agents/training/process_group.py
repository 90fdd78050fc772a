"""The processes that train one policy: how many there are, and how they exchange values."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ninja_agents.training.config import MOST_DEFAULT_CORES, TrainConfig
from ninja_env.processes import SharedMemory

if TYPE_CHECKING:
    from torch import Tensor

_FEWEST_ENVS_A_CORE = 64  # With fewer, a process waits for the others longer than it works.
_SLOT_BYTES = 2**22
_KNOCK = b"."


class PartnerLostError(ChildProcessError):
    """Another process of the run has ended."""


class ProcessGroup(NamedTuple):
    """Process number ``rank`` of ``size``. The first one, the leader, writes the run's folder.

    Every process must call the methods that exchange values, and in the same order. They use
    ``torch.distributed``, but tensors are added up in ``shared`` memory if there is any.
    """

    rank: int
    size: int
    shared: SharedAllReduce | None = None

    def share_of(self, count: int) -> range:
        """Return which of ``count`` things are this process's."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def all_reduce(self, tensor: Any) -> None:
        """Replace a flat tensor with the sum of every process's."""
        shared = self.shared
        self._exchange(lambda dist: (shared or dist).all_reduce(tensor))

    def broadcast(self, value: Any = None) -> Any:
        """Return the leader's value."""
        box = [value]
        self._exchange(lambda dist: dist.broadcast_object_list(box, 0))
        return box[0]

    def all_gather(self, value: Any) -> list[Any]:
        """Return every process's value."""
        values = [value] * self.size
        self._exchange(lambda dist: dist.all_gather_object(values, value))
        return values

    def _exchange(self, operation: Callable[[Any], object]) -> None:
        if self.size == 1:
            return
        import torch.distributed

        try:
            operation(torch.distributed)
        except (RuntimeError, EOFError, ConnectionError) as error:
            raise PartnerLostError(
                "Another process of this run has ended. If it printed no error above, memory may "
                "have run out: use fewer --cores. Add --resume to go on from the last checkpoint."
            ) from error


ALONE = ProcessGroup(0, 1)


@dataclass
class SharedAllReduce:
    """Each process leaves its tensor in shared memory, waits for the others, and adds them all.

    This has much less delay than Gloo. The leader has a socket to each of the others, which also
    tells when one of them has ended.
    """

    rank: int
    size: int
    memory: SharedMemory
    sockets: list[int]
    # A process may write its next tensor while another still reads, so two sets of slots alternate.
    _turn = 0

    @classmethod
    def for_leader(cls, size: int) -> SharedAllReduce:
        return cls(0, size, SharedMemory(2 * size * _SLOT_BYTES), [])

    @property
    def descriptors(self) -> list[int]:
        """What a worker must inherit to use this."""
        return [*self.memory.descriptors, *self.sockets]

    @contextmanager
    def for_worker(self, rank: int) -> Iterator[SharedAllReduce]:
        """Make a worker's end, which must be started within the block."""
        near, far = socket.socketpair()
        self.sockets.append(near.detach())
        with far:
            yield SharedAllReduce(rank, self.size, self.memory, [far.fileno()])

    def close(self) -> None:
        self.memory.close()
        while self.sockets:
            os.close(self.sockets.pop())

    def all_reduce(self, tensor: Tensor) -> None:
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


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    affinity = getattr(os, "sched_getaffinity", None)  # macOS and Windows lack it.
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def cores_for(config: TrainConfig, has_callback: bool) -> int:
    """Return the number of processes that a run has, if it starts here."""
    if group := torchrun_group():
        return group.size
    if config.cores is not None:
        return config.cores
    # A callback would see only the leader's envs, and a GPU is not one of the cores.
    if has_callback or config.device != "cpu":
        return 1
    fitting = usable_cores() // config.threads, config.num_envs // _FEWEST_ENVS_A_CORE
    return max(1, min(MOST_DEFAULT_CORES, *fitting))


def torchrun_group() -> ProcessGroup | None:
    """Return this process's place, if ``torchrun`` started it."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return None
    return ProcessGroup(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
