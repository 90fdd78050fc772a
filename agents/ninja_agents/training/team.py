"""The processes that train one policy. The leader tells the others which method to call next.

On one machine the leader starts them. Under ``torchrun`` they exist already.
"""

from __future__ import annotations

import importlib
import os
import pickle
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from ninja_agents.training.config import MOST_DEFAULT_CORES, TrainConfig
from ninja_agents.training.plan import RunPlan, is_cpu
from ninja_env import SettingError
from ninja_env.processes import SharedMemory, Worker, dumps
from ninja_env.signals import handle_signals

if TYPE_CHECKING:
    from torch import Tensor

    from ninja_agents.training.learner import Learner

_LEARNER_MODULE = "ninja_agents.training.learner"
_PATIENCE = timedelta(days=7)  # The leader may be suspended, or at a breakpoint.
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
        self._exchange(lambda dist: (self.shared or dist).all_reduce(tensor))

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


class TrainingStopped(KeyboardInterrupt):
    """A signal ended training early, after a checkpoint was written."""

    def __init__(self, signal_number: int, steps: int) -> None:
        super().__init__(signal_number, steps)
        self.signal_number = signal_number
        self.steps = steps


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Note the first signal in a list instead of acting on it. A second one acts as usual."""
    received: list[int] = []
    with ExitStack() as handlers:

        def defer(number: int, _frame: object) -> None:
            received.append(number)
            handlers.close()

        handlers.enter_context(handle_signals((signal.SIGINT, signal.SIGTERM), defer))
        yield received


def follows_torchrun() -> bool:
    """If ``torchrun`` started this process to follow a leader, do so to the end of the run."""
    group = torchrun_group()
    if group is None or group.rank == 0:
        return False
    with _joined(group, None):
        _follow(group)
    return True


@contextmanager
def lead(plan: RunPlan, callback: Any) -> Iterator[Learner]:
    """Make a `Learner` in each of the run's processes. None of the others outlives the block."""
    with ExitStack() as stack:
        group, workers = _start_workers(plan, stack)
        # They load torch while this process does.
        for worker in workers:
            worker.send(dumps((_load, ())))
        learner = importlib.import_module(_LEARNER_MODULE).Learner(plan, group, callback)
        if group == ALONE:
            yield learner
            return
        packed_plan, meeting = dumps(plan), None
        if workers:
            meeting = str(Path(stack.enter_context(TemporaryDirectory()), "meeting"))
        for worker, its_group in workers.items():
            worker.receive()
            worker.send(dumps(("_work", (its_group, meeting))))
        stack.enter_context(_joined(group, meeting))
        for worker in workers:  # They go first, or they would report the leader's leaving.
            stack.callback(worker.stop)
        group.broadcast(packed_plan)
        try:
            yield learner
        except TrainingStopped:
            group.broadcast(None)
            raise
        group.broadcast(None)


def _start_workers(
    plan: RunPlan, stack: ExitStack
) -> tuple[ProcessGroup, dict[Worker, ProcessGroup]]:
    """Return the leader's group, and each of its workers with its own."""
    size = plan.config.cores or 1
    if size == 1 or torchrun_group():
        return ProcessGroup(0, size), {}
    # On Windows, a worker cannot inherit a socket.
    can_share = sys.platform != "win32" and is_cpu(plan.config.device)
    shared = stack.enter_context(closing(SharedAllReduce.for_leader(size))) if can_share else None
    workers = {}
    for rank in range(1, size):
        with shared.for_worker(rank) if shared else nullcontext() as its_end:
            worker = Worker("learner", its_end.descriptors if its_end else ())
        stack.callback(worker.stop)
        workers[worker] = ProcessGroup(rank, size, its_end)
    return ProcessGroup(0, size, shared), workers


def _load() -> Any:
    importlib.import_module(_LEARNER_MODULE)
    return sys.modules[__name__]


def _work(group: ProcessGroup, meeting: str) -> None:
    """A worker's whole life. On an error it exits, which tells the others that wait for it."""
    with _joined(group, meeting):
        try:
            _follow(group)
        except PartnerLostError:
            pass
        except SettingError as error:
            print(f"Error in process {group.rank}: {error}", file=sys.stderr)
        except BaseException:
            traceback.print_exc()
        os._exit(0)


def _follow(group: ProcessGroup) -> None:
    # A signal that reaches every process must leave the leader time for a checkpoint.
    with deferred_signals():
        plan = pickle.loads(group.broadcast())
        learner = importlib.import_module(_LEARNER_MODULE).Learner(plan, group)
        with learner.process_settings():
            while (command := group.broadcast()) is not None:
                getattr(learner, command[0])(*command[1])


@contextmanager
def _joined(group: ProcessGroup, meeting: str | None) -> Iterator[None]:
    """Join the others, at a ``meeting`` file on this machine or else where ``torchrun`` says."""
    from unittest.mock import patch

    import torch.distributed as dist
    import torch.distributed.nn  # Imported later, it would keep Gloo's threads alive at the exit.

    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and not meeting else "gloo"
    with patch.dict(os.environ), patch.object(sys, "excepthook", sys.excepthook):
        if meeting and sys.platform != "win32":
            # By default Gloo listens on the network, and not only on the loopback interface.
            os.environ["GLOO_SOCKET_IFNAME"] = socket.if_nameindex()[0][1]
        store = dist.FileStore(meeting, group.size) if meeting else None  # type: ignore[attr-defined]
        dist.init_process_group(backend, None, _PATIENCE, group.size, group.rank, store)
    try:
        yield
    finally:
        dist.destroy_process_group()
