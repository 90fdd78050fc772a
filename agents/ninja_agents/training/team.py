"""The processes that train one policy. The leader tells the others which method to call next.

On one machine the leader starts them. Under ``torchrun`` they exist already.
"""

from __future__ import annotations

import importlib
import os
import pickle
import socket
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ninja_agents.training.cores import torchrun_share
from ninja_agents.training.device import is_cpu
from ninja_agents.training.link import Link
from ninja_agents.training.plan import Plan
from ninja_agents.training.share import ALONE, PartnerLostError, Share
from ninja_agents.training.stopping import TrainingStopped, deferred_signals
from ninja_env import SettingError
from ninja_env.processes import Worker, pack_request, scripts_code_in, unpack_reply

if TYPE_CHECKING:
    from ninja_agents.training.learner import Learner

_LEARNER_MODULE = "ninja_agents.training.learner"
_PATIENCE = timedelta(days=7)  # The leader may be suspended, or at a breakpoint.


class Team:
    """The leader's `Learner`, and a way to call a method of every process's."""

    def __init__(self, learner: Learner, share: Share) -> None:
        self.learner = learner
        self.share = share

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method in every process, and return the leader's result."""
        self.share.from_leader((method, arguments))
        return getattr(self.learner, method)(*arguments)


def follows_torchrun() -> bool:
    """If ``torchrun`` started this process to follow a leader, do so to the end of the run."""
    share = torchrun_share()
    if share is None or share.rank == 0:
        return False
    with _joined(share, None):
        _follow(share)
    return True


@contextmanager
def lead(plan: Plan, callback: Any) -> Iterator[Team]:
    """Make a `Learner` in each of the run's processes. None of the others outlives the block."""
    with ExitStack() as stack:
        share, workers = _start_workers(plan, stack)
        # They load torch while this process does.
        for worker in workers:
            worker.await_start()
            worker.send(pack_request((_load, ())))
        learner = importlib.import_module(_LEARNER_MODULE).Learner(plan, share, callback)
        if share == ALONE:
            yield Team(learner, ALONE)
            return
        packed_plan, meeting = pack_request((plan, scripts_code_in(plan))), None
        if workers:
            meeting = str(Path(stack.enter_context(TemporaryDirectory()), "meeting"))
        for worker, its_share in workers.items():
            unpack_reply(worker.receive())
            worker.send(pack_request(("_work", (its_share, meeting))))
        stack.enter_context(_joined(share, meeting))
        for worker in workers:  # They go first, or they would report the leader's leaving.
            stack.callback(worker.stop)
        share.from_leader(packed_plan)
        try:
            yield Team(learner, share)
        except TrainingStopped:
            share.from_leader(None)
            raise
        share.from_leader(None)


def _start_workers(plan: Plan, stack: ExitStack) -> tuple[Share, dict[Worker, Share]]:
    """Return the leader's share, and each of its workers with its own."""
    size = plan.config.cores or 1
    if size == 1 or torchrun_share():
        return Share(0, size), {}
    # On Windows, a worker cannot inherit a socket.
    can_link = sys.platform != "win32" and is_cpu(plan.config.device)
    link = stack.enter_context(closing(Link.for_leader(size))) if can_link else None
    workers = {}
    for rank in range(1, size):
        with link.for_worker(rank) if link else nullcontext() as its_link:
            worker = Worker(its_link.descriptors if its_link else ())
        stack.callback(worker.stop)
        workers[worker] = Share(rank, size, its_link)
    return Share(0, size, link), workers


def _load() -> Any:
    importlib.import_module(_LEARNER_MODULE)
    return sys.modules[__name__]


def _work(share: Share, meeting: str) -> None:
    """A worker's whole life. On an error it exits, which tells the others that wait for it."""
    with _joined(share, meeting):
        try:
            _follow(share)
        except PartnerLostError:
            pass
        except SettingError as error:
            print(f"Error in process {share.rank}: {error}", file=sys.stderr)
        except BaseException:
            traceback.print_exc()
        os._exit(0)


def _follow(share: Share) -> None:
    from ninja_agents.training.process_settings import process_settings

    # A signal that reaches every process must leave the leader time for a checkpoint.
    with deferred_signals():
        plan, scripts_code = pickle.loads(share.from_leader())
        for each in scripts_code:  # So that a checkpoint names it here too, and does not copy it.
            setattr(sys.modules["__main__"], each.__name__, each)
        learner = importlib.import_module(_LEARNER_MODULE).Learner(plan, share)
        with process_settings(plan.config.threads):
            while (command := share.from_leader()) is not None:
                getattr(learner, command[0])(*command[1])


@contextmanager
def _joined(share: Share, meeting: str | None) -> Iterator[None]:
    """Join the others, at a ``meeting`` file on this machine or else where ``torchrun`` says."""
    from unittest.mock import patch

    import torch
    import torch.distributed as dist

    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and not meeting else "gloo"
    with patch.dict(os.environ), patch.object(sys, "excepthook", sys.excepthook):
        if meeting and sys.platform != "win32":
            # By default Gloo listens on the network, and not only on the loopback interface.
            os.environ["GLOO_SOCKET_IFNAME"] = socket.if_nameindex()[0][1]
        store = dist.FileStore(meeting, share.size) if meeting else None  # type: ignore[attr-defined]
        dist.init_process_group(backend, None, _PATIENCE, share.size, share.rank, store)
    try:
        yield
    finally:
        dist.destroy_process_group()
