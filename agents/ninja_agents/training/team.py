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
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ninja_agents.training.plan import RunPlan, is_cpu
from ninja_agents.training.process_group import (
    ALONE,
    PartnerLostError,
    ProcessGroup,
    SharedAllReduce,
    torchrun_group,
)
from ninja_env import SettingError
from ninja_env.processes import Worker, dumps
from ninja_env.signals import handle_signals

if TYPE_CHECKING:
    from ninja_agents.training.learner import Learner

_LEARNER_MODULE = "ninja_agents.training.learner"
_PATIENCE = timedelta(days=7)  # The leader may be suspended, or at a breakpoint.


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


class Team:
    """The leader's `Learner`, and a way to call a method of every process's."""

    def __init__(self, learner: Learner, group: ProcessGroup) -> None:
        self.learner = learner
        self.group = group

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method in every process, and return the leader's result."""
        self.group.broadcast((method, arguments))
        return getattr(self.learner, method)(*arguments)


def follows_torchrun() -> bool:
    """If ``torchrun`` started this process to follow a leader, do so to the end of the run."""
    group = torchrun_group()
    if group is None or group.rank == 0:
        return False
    with _joined(group, None):
        _follow(group)
    return True


@contextmanager
def lead(plan: RunPlan, callback: Any) -> Iterator[Team]:
    """Make a `Learner` in each of the run's processes. None of the others outlives the block."""
    with ExitStack() as stack:
        group, workers = _start_workers(plan, stack)
        # They load torch while this process does.
        for worker in workers:
            worker.send(dumps((_load, ())))
        learner = importlib.import_module(_LEARNER_MODULE).Learner(plan, group, callback)
        if group == ALONE:
            yield Team(learner, ALONE)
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
            yield Team(learner, group)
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

    import torch
    import torch.distributed as dist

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
