"""Running one function on many inputs: here, on local processes, or on a Ray cluster."""

from __future__ import annotations

import os
import pickle
import signal
import site
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from ninja_agents.extras import require_extra
from ninja_env import SettingError, __version__
from ninja_env.engine.checks import brief, whole_number

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Input = TypeVar("Input")
Result = TypeVar("Result")

MAX_WORKERS = 1024


class WorkerError(OSError):
    """A worker died, so its job has no result."""


def checked_workers(workers: Any) -> int:
    """A user's count of local workers, as a plain ``int``."""
    return whole_number("workers", workers, 1, MAX_WORKERS)


def run_jobs(
    function: Callable[[Input], Result],
    inputs: Iterable[Input],
    *,
    workers: int = 1,
    ray_address: str | None = None,
) -> list[Result]:
    """Call ``function`` on each input, and return the results in the inputs' order.

    The first job to raise stops the others, and so does Ctrl-C.
    """
    inputs = list(inputs)
    workers = min(checked_workers(workers), len(inputs))
    if workers <= 1:
        return [function(one) for one in inputs]
    return _run_on_pool([_packed(function, one) for one in inputs], workers)


def _packed(function: Callable[[Any], Any], argument: Any) -> bytes:
    """Unlike pickle, cloudpickle carries a function that a script or a notebook defines."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps((function, argument)))
    except (pickle.PicklingError, TypeError) as error:
        raise SettingError(
            f"The job cannot be sent to a worker ({error}). Make such objects inside your "
            "agent's class or factory, or use one local worker."
        ) from error


def _run_packed(job: bytes) -> Any:
    function, argument = pickle.loads(job)
    return function(argument)


def _run_on_pool(jobs: list[bytes], workers: int) -> list[Any]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from concurrent.futures.process import BrokenProcessPool

    # A fork would copy the locks of torch's and SDL's threads.
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (lifeline,))
    with lifeline, held_end, pool:
        try:
            futures = [pool.submit(_run_packed, job) for job in jobs]
            for future in as_completed(futures):
                future.result()
            return [future.result() for future in futures]
        except BrokenProcessPool:
            raise WorkerError(
                "A worker process died. If memory ran out, use fewer workers. A script that "
                'starts workers must do so under `if __name__ == "__main__":`.'
            ) from None
        except BaseException:
            held_end.close()
            raise


def _start_worker(lifeline: Connection) -> None:
    """A worker leaves Ctrl-C to its parent, and exits once the parent lets go or is killed."""

    def exit_when_cut() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_cut, daemon=True).start()
