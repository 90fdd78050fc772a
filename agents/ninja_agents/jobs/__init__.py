"""Running one function on many inputs: in this process, on local workers, or on a Ray cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, TypeVar

from ninja_agents.extras import require_extra
from ninja_agents.jobs.cluster import run_on_cluster
from ninja_agents.jobs.pool import run_on_pool
from ninja_agents.jobs.serialization import Jobs, WorkerError
from ninja_env.engine import whole_number

Input = TypeVar("Input")
Result = TypeVar("Result")

MAX_WORKERS = 1024


def checked_workers(workers: Any) -> int:
    """Check a number of local workers, and return it as a plain ``int``."""
    return whole_number("workers", workers, 1, MAX_WORKERS)


def run_jobs(
    function: Callable[[Input], Result],
    inputs: Iterable[Input],
    *,
    workers: int = 1,
    ray_address: str | None = None,
    cpus: int = 1,
    gpus: int = 0,
    shared: Iterable[object] = (),
    on_result: Callable[[int, Result], object] | None = None,
) -> list[Result]:
    """Call ``function`` on each input, and return the results in the inputs' order.

    If a job raises an exception or the user presses Ctrl-C, the remaining jobs are stopped.

    Args:
        workers: How many local processes run jobs. With 1, the jobs run in this process.
        ray_address: A cluster to run on instead. Jobs there cannot read this machine's files, and
            a job starts again if its worker dies, so jobs must take and return plain values.
        cpus: How many of the cluster's CPUs each job reserves.
        gpus: How many of its GPUs each job reserves.
        shared: Large objects that several inputs hold. A cluster stores each of them once.
        on_result: Called in this process with a job's index and result as soon as it ends, so
            that its work can be kept if a later job fails.
    """
    inputs = list(inputs)
    workers = min(checked_workers(workers), len(inputs))
    cpus = whole_number("cpus", cpus, 1, MAX_WORKERS)
    jobs = Jobs(function, inputs, list(shared))
    if ray_address is not None:
        require_extra("ray")
        finished = run_on_cluster(jobs, ray_address, cpus, gpus)
    elif workers > 1:
        finished = run_on_pool(jobs, workers)
    else:
        finished = ((index, function(one)) for index, one in enumerate(inputs))

    results: dict[int, Result] = {}
    with closing(finished):
        for index, result in finished:
            results[index] = result
            if on_result is not None:
                on_result(index, result)
    return [results[index] for index in range(len(inputs))]
