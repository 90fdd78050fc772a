"""Running one function on many inputs: in this process, on local workers, or on a Ray cluster."""

from __future__ import annotations

import pickle
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing import spawn
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ninja_agents.extras import require_extra
from ninja_agents.jobs.cluster import WAKE_SECONDS, run_on_cluster
from ninja_agents.trust import has_main_guard
from ninja_env.engine import whole_number
from ninja_env.processes import Worker, dumps

Input = TypeVar("Input")
Item = TypeVar("Item")

MAX_WORKERS = 1024


def checked_workers(workers: Any) -> int:
    """Check a number of local workers, and return it as a plain ``int``."""
    return whole_number("workers", workers, 1, MAX_WORKERS)


def run_jobs(
    function: Callable[[Input], Iterable[Item]],
    inputs: Sequence[Input],
    *,
    workers: int = 1,
    ray_address: str | None = None,
    cpus: int = 1,
    gpus: int = 0,
) -> Generator[Item, None, None]:
    """Call ``function`` on each input, and yield the items of all the calls as they arrive.

    The function is sent to each worker once, so it should hold whatever is large. If a job raises
    an exception, or the generator is closed, the remaining jobs are stopped.

    Args:
        workers: How many local processes run jobs. With 1, the jobs run in this process.
        ray_address: A cluster to run on instead. Jobs there cannot read this machine's files, and
            a job starts again if its worker dies, so jobs must take and yield plain values.
        cpus: How many of the cluster's CPUs each job reserves.
        gpus: How many of its GPUs each job reserves.
    """
    workers = min(checked_workers(workers), len(inputs))
    if ray_address is not None:
        require_extra("ray")
        yield from run_on_cluster(function, inputs, ray_address, cpus, gpus)
    elif workers > 1:
        yield from _run_on_workers(dumps((_Runner, (_script(), dumps(function)))), inputs, workers)
    else:
        for one in inputs:
            yield from function(one)


def _run_on_workers(first: bytes, inputs: Sequence[Any], count: int) -> Iterator[Any]:
    """A thread feeds each worker, because Windows cannot wait for several pipes at once."""
    more = dumps(("more", ()))
    waiting = deque([dumps(("begin", (one,))) for one in inputs] + [b""] * count)  # An end for each
    arrived: SimpleQueue[list[Any] | BaseException | None] = SimpleQueue()

    def feed(worker: Worker) -> None:
        try:
            worker.call(first)
            while job := waiting.popleft():
                worker.call(job)
                while items := worker.call(more):
                    arrived.put(items)
            arrived.put(None)
        except BaseException as error:
            arrived.put(error)

    with ExitStack() as stack:
        for _ in range(count):
            stack.callback((worker := Worker("jobs")).stop)
            threading.Thread(target=feed, args=(worker,), daemon=True).start()
        while count:
            try:
                news = arrived.get(timeout=WAKE_SECONDS)
            except Empty:
                continue
            if isinstance(news, BaseException):
                raise news
            count -= news is None
            yield from news or ()


def _script() -> dict[str, Any]:
    """A script's top level may set up its modules, so a worker runs it too, if that is safe."""
    script = sys.modules["__main__"]
    if not has_main_guard(file := Path(getattr(script, "__file__", None) or "")):
        return {}
    name = getattr(script.__spec__, "name", None)
    where = {"init_main_from_name": name} if name else {"init_main_from_path": str(file.absolute())}
    return {"sys_argv": sys.argv, **where}


class _Runner:
    """A worker's end. It hands over a job's items several times a second."""

    def __init__(self, script: dict[str, Any], function: bytes) -> None:
        spawn.prepare(script)
        self._function = pickle.loads(function)
        self._failure: BaseException | None = None

    def begin(self, one: Any) -> None:
        self._items = iter(self._function(one))

    def more(self) -> list[Any]:
        """Return the next items, or none at the job's end. An error follows those before it."""
        items, deadline = [], time.monotonic() + WAKE_SECONDS
        try:
            for item in self._items:
                items.append(item)
                if time.monotonic() > deadline:
                    break
        except BaseException as error:
            self._failure = error
        if self._failure is not None and not items:
            raise self._failure
        return items
