"""Running jobs on local processes."""

from __future__ import annotations

import os
import signal
import sys
import threading
from typing import TYPE_CHECKING

from ninja_agents.jobs.serialization import (
    WAKE_SECONDS,
    Finished,
    Jobs,
    WorkerError,
    run_packed_job,
    unpack_result,
)

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_MOST_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more.


def run_on_pool(jobs: Jobs, workers: int) -> Finished:
    """Yield each job's result as it ends. No worker outlives the call, however the call ends."""
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
    from concurrent.futures.process import BrokenProcessPool

    packed = jobs.packed()
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    # A forked worker would inherit locks that the threads of torch and SDL are holding.
    context = multiprocessing.get_context("spawn")
    worker_end, parent_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (worker_end,))
    with worker_end, parent_end, pool:
        try:
            pending = {
                pool.submit(run_packed_job, job.call, *job.shared): index
                for index, job in enumerate(packed)
            }
            while pending:
                done, _ = wait(pending, WAKE_SECONDS, FIRST_COMPLETED)
                # Failures go last, so that no finished result is dropped.
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    yield pending.pop(future), unpack_result(future.result())
        except BrokenProcessPool:
            raise WorkerError(
                "A worker process died. If memory ran out, use fewer workers. A script that "
                'starts workers must do so under `if __name__ == "__main__":`.'
            ) from None
        except BaseException:
            parent_end.close()
            raise


def _start_worker(worker_end: Connection) -> None:
    """Leave Ctrl-C to the parent, and exit as soon as the parent closes the pipe or is killed."""

    def exit_when_closed() -> None:
        try:
            worker_end.poll(None)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_closed, daemon=True).start()
