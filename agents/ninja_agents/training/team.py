"""The processes that train one policy. The leader tells the others which method to call next.

On one machine the leader starts them. Under ``torchrun`` they exist already.
"""

from __future__ import annotations

import gc
import importlib
import io
import os
import pickle
import signal
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from ninja_env.processes import SharedMemory, Worker, WorkerError, ask_parent, dumps
from ninja_env.signals import handle_signals

if TYPE_CHECKING:
    from torch import Tensor

    from ninja_agents.training.learner import Learner
    from ninja_agents.training.plan import RunPlan

_LEARNER_MODULE = "ninja_agents.training.learner"
_JOINING = timedelta(seconds=60)
_PATIENCE = timedelta(days=7)  # Once all have joined. The leader may be in a long callback.
_SLOT_BYTES = 2**22
_RESUME = "Add --resume to go on from the last checkpoint."


class PartnerLostError(ChildProcessError):
    """Another process of the run has ended, or cannot be reached."""


@dataclass
class ProcessGroup:
    """Process number ``rank`` of ``size``. The first one, the leader, writes the run's folder.

    Every process must call the methods that exchange values, and in the same order. As they are
    here, they serve a process that is alone.
    """

    rank: int
    size: int

    def share_of(self, count: int) -> range:
        """Return which of ``count`` things are this process's."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def broadcast(self, value: Any = None) -> Any:
        """Return the leader's value."""
        return self.all_gather(None if self.rank else value)[0]

    def all_gather(self, value: Any) -> list[Any]:
        """Return every process's value."""
        return [value]

    def all_reduce(self, tensor: Tensor) -> None:
        """Replace a flat tensor with the sum of every process's."""


ALONE = ProcessGroup(0, 1)


@dataclass
class LocalGroup(ProcessGroup):
    """A leader and its ``workers``. Values go through their pipes, and tensors through ``memory``.

    This has much less delay than Gloo, which some builds of torch lack, and it takes any device.
    """

    memory: SharedMemory
    workers: Sequence[Worker] = ()
    # A process may write its next tensor while another still reads, so two sets of slots alternate.
    _turn = 0

    def all_gather(self, value: Any) -> list[Any]:
        if self.rank:
            return list(ask_parent(value))
        values = [value]
        try:
            for worker in self.workers:
                values.append(worker.receive())
            message = pickle.dumps(values)
            for worker in self.workers:
                worker.send(message)
        except WorkerError as error:
            raise PartnerLostError(
                f"Another process of this run has ended with exit code {worker.exit_code}. If "
                f"memory ran out, use fewer --cores. {_RESUME}"
            ) from error
        return values

    def all_reduce(self, tensor: Tensor) -> None:
        length = _SLOT_BYTES // tensor.element_size()
        for start in range(0, len(tensor), length):
            part = tensor[start : start + length]
            self._turn ^= 1
            slots = self._slots[self._turn].view(part.dtype)[:, : len(part)]
            slots[self.rank].copy_(part)
            self.all_gather(None)  # Wait until every slot is filled.
            part.copy_(slots[0])  # All add in the same order, so that they round alike.
            for slot in slots[1:]:
                part.add_(slot.to(part.device))

    @cached_property
    def _slots(self) -> Tensor:
        import torch

        return torch.frombuffer(self.memory.attach(), dtype=torch.uint8).view(2, self.size, -1)


@dataclass
class TorchrunGroup(ProcessGroup):
    """The processes that ``torchrun`` has started, as a ``group`` of ``torch.distributed``."""

    group: Any

    def all_gather(self, value: Any) -> list[Any]:
        values = [value] * self.size
        self._call("all_gather_object", values, value)
        return values

    def all_reduce(self, tensor: Tensor) -> None:
        total = tensor if tensor.is_cuda else tensor.cpu()  # No back end takes another device's.
        self._call("all_reduce", total)
        tensor.copy_(total)

    def _call(self, collective: str, *arguments: Any) -> None:
        import torch.distributed

        try:
            getattr(torch.distributed, collective)(*arguments, group=self.group)
        except RuntimeError as error:
            raise PartnerLostError(
                f"Process {self.rank} has lost the others ({cause_of(error)}). {_RESUME}"
            ) from error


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


def torchrun_size() -> int | None:
    """Return how many processes ``torchrun`` has started, if this is one of them."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


def cause_of(error: Exception) -> str:
    """Return the first sentence of one of torch's errors, which can fill a screen."""
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")


def follows_torchrun() -> bool:
    """If ``torchrun`` started this process to follow a leader, do so to the end of the run."""
    if not torchrun_size() or os.environ["RANK"] == "0":
        return False
    with _torchrun_group() as group:
        _follow(group)
    return True


@contextmanager
def lead(plan: RunPlan) -> Iterator[Learner]:
    """Make a `Learner` in each of the run's processes. None of the others outlives the block."""
    size = plan.config.cores or 1
    with ExitStack() as stack:
        group = ALONE
        if size > 1:
            # Only the leader runs the callback and the hooks, so they need not be picklable.
            packed_plan = dumps(replace(plan, code=replace(plan.code, callback=None, hooks=None)))
            group = stack.enter_context(_torchrun_group() if torchrun_size() else _local(size))
            group.broadcast(packed_plan)
        try:
            yield _load(_LEARNER_MODULE).Learner(plan, group)
        except TrainingStopped:
            _dismiss(group)
            raise
        _dismiss(group)


def _dismiss(group: ProcessGroup) -> None:
    group.broadcast(None)
    group.all_gather(None)  # The others have then flushed their files.


@contextmanager
def _local(size: int) -> Iterator[LocalGroup]:
    with closing(SharedMemory(2 * size * _SLOT_BYTES)) as memory, ExitStack() as stack:
        workers = []
        for _ in range(1, size):
            workers.append(Worker("learner", memory.descriptors))
            stack.callback(workers[-1].stop)
        _load("ninja_agents.plots")  # This process would be idle until they have started.
        for rank, worker in enumerate(workers, 1):
            worker.send(dumps((_follow, (LocalGroup(rank, size, memory),))))
        _load(_LEARNER_MODULE)  # They load torch while this process does.
        yield LocalGroup(0, size, memory, workers)


def _follow(group: ProcessGroup) -> None:
    # A signal that reaches every process must leave the leader time for a checkpoint.
    with deferred_signals():
        module = _load(_LEARNER_MODULE)
        plan = pickle.loads(group.broadcast())
        for factory in plan.factories:
            factory.register()
        learner = module.Learner(plan, group)
        with learner.process_settings():
            while (command := group.broadcast()) is not None:
                getattr(learner, command[0])(*command[1])
        # A worker is killed when it is done, which would lose what a user's wrapper has buffered.
        for each in gc.get_objects():
            if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with suppress(OSError, ValueError):  # It may be closed.
                    each.flush()
        group.all_gather(None)


def _load(module: str) -> Any:
    """Import without the garbage collector, which would make torch take a third longer."""
    with ExitStack() as stack:
        stack.callback(gc.enable if gc.isenabled() else gc.disable)
        gc.disable()
        loaded = importlib.import_module(module)
        gc.freeze()  # These two move all that it has made to the oldest generation.
        gc.unfreeze()
        return loaded


@contextmanager
def _torchrun_group() -> Iterator[TorchrunGroup]:
    """Join the others where ``torchrun`` says, or give up soon."""
    from unittest.mock import patch

    import torch.distributed as dist
    import torch.distributed.nn  # Imported later, it would keep Gloo's threads alive at the exit.

    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    master = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    with ExitStack() as stack:
        try:
            with patch.dict(os.environ), patch.object(sys, "excepthook", sys.excepthook):
                store, rank, size = next(dist.rendezvous("env://", timeout=_JOINING))  # type: ignore[attr-defined]
                # The store outlives a run, and a script's next one must not read the old keys.
                run = store.add(f"runs of {rank}", 1)
                store = dist.PrefixStore(f"run {run}", store)  # type: ignore[attr-defined]
                # Between two runs, the leader may have other work.
                store.set_timeout(wait := _JOINING if run == 1 else _PATIENCE)
                if interface := _interface(master, store, rank, size):
                    os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
                dist.init_process_group(backend, None, wait, size, rank, store)
                stack.callback(dist.destroy_process_group)
                dist.all_reduce(torch.zeros(1))  # None grows patient until all are connected.
                group = TorchrunGroup(rank, size, dist.new_group(timeout=_PATIENCE))
        except (RuntimeError, OSError) as error:
            raise PartnerLostError(
                f"Process {os.environ['RANK']} could not join the others through {master[0]}:"
                f"{master[1]} ({cause_of(error)}). Check that every node runs the same command, "
                "and that no firewall is between them. GLOO_SOCKET_IFNAME chooses another network."
            ) from error
        stack.callback(setattr, group, "group", None)  # It too would keep those threads alive.
        yield group


def _interface(master: tuple[str, int], store: Any, rank: int, size: int) -> str | None:
    """Return the network interface that leads to the other processes.

    Gloo would take that of the host's name, which is the loopback on Debian and Ubuntu. There, the
    master even reaches itself on the loopback, so the other nodes tell it where they found it.
    """
    import psutil

    with socket.create_connection(master, _JOINING.total_seconds()) as connection:
        own = connection.getsockname()[0]
        store.set(f"master of {rank}", connection.getpeername()[0])
    found = [store.get(f"master of {each}").decode() for each in range(size)]
    names = {x.address: name for name, its in psutil.net_if_addrs().items() for x in its}
    ours = [address for address in (own, *found) if address in names]
    ours.sort(key=lambda address: ip_address(address).is_loopback)
    return names[ours[0]] if ours and sys.platform != "win32" else None
