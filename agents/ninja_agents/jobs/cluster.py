"""Running jobs on a Ray cluster that is already up, and shares no disk with this machine."""

from __future__ import annotations

import functools
import logging
import os
import signal
import socket
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from ninja_agents.jobs.own_code import own_code_by_value
from ninja_agents.jobs.serialization import (
    WAKE_SECONDS,
    Finished,
    Jobs,
    PackedJob,
    WorkerError,
    unpack_result,
)
from ninja_env import SettingError, __version__
from ninja_env.engine import brief
from ninja_env.signals import handle_signals

RETRIES = 3

_AUTO = "auto"
_ANSWER_SECONDS = 5
_LOG_SECONDS = 0.5
# Ray speaks gRPC, which runs on HTTP/2. A connection opens with this greeting, and then each side
# sends a frame of type SETTINGS.
_SETTINGS_FRAME_START = b"\x00\x00\x00\x04"
_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + _SETTINGS_FRAME_START + bytes(5)


def run_on_cluster(jobs: Jobs, address: str, cpus: int, gpus: int) -> Finished:
    """Yield each job's result as it ends. A job whose worker dies is retried `RETRIES` times."""
    if address != _AUTO:
        _check_answers(address)
    # Ray would show only one of several lines that differ just in their numbers, as the progress
    # of runs does. It reads this when it is first imported.
    os.environ.setdefault("RAY_DEDUP_LOGS", "0")
    import ray

    with own_code_by_value():
        packed = jobs.packed()
    with _connected(address):
        _announce_shortage({"CPU": cpus, "GPU": gpus})
        # Unless max_retries is 0, Ray retries a task that it killed for memory without limit.
        task = ray.remote(num_cpus=cpus, num_gpus=gpus, max_retries=0)(_make_task(__version__))
        yield from _results(task, packed)


def _announce_shortage(needs: dict[str, int]) -> None:
    """Say so if no node can run a job. It is no error, since an autoscaler may add such a node."""
    import ray

    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    offers = [node["Resources"] for node in nodes if node["Alive"]]
    if not any(all(offer.get(kind, 0) >= n for kind, n in needs.items()) for offer in offers):
        wanted = " and ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in needs.items() if n)
        print(f"No Ray node has {wanted}: waiting for one to join.", file=sys.stderr)


def _results(task: Any, jobs: Sequence[PackedJob]) -> Finished:
    import ray
    from ray.exceptions import RayError, RayTaskError

    stored = functools.cache(ray.put)
    pending: dict[Any, int] = {}
    starts: Counter[int] = Counter()

    def start(index: int) -> None:
        pending[task.remote(jobs[index].call, *map(stored, jobs[index].shared))] = index
        starts[index] += 1

    try:
        for index in range(len(jobs)):
            start(index)
        while pending:
            ray.wait(list(pending), timeout=WAKE_SECONDS)
            done, _ = ray.wait(list(pending), num_returns=len(pending), timeout=0)
            failures = []
            for reference in done:
                index = pending.pop(reference)
                try:
                    yield index, _checked_result(*ray.get(reference))
                except RayError as error:
                    if isinstance(error, RayTaskError) or starts[index] > RETRIES:
                        failures.append(error)  # Raised later, so that no result is dropped.
                    else:
                        start(index)
            if failures:
                raise failures[0]
    except RayTaskError as error:
        raise error.cause from error
    except RayError as error:
        raise WorkerError(
            f"The cluster lost a job ({type(error).__name__}), even with {RETRIES} retries. "
            "If memory ran out, give its nodes more, or fewer CPUs."
        ) from error
    finally:
        for reference in pending:
            ray.cancel(reference, force=True)


def _make_task(version: str) -> Callable[..., tuple[str | None, bytes]]:
    # The task is nested and uses no globals, so it is pickled by value. It can therefore run, and
    # report the problem, on a node that lacks this package.
    def ninja_job(*job: bytes) -> tuple[str | None, bytes]:
        try:
            from ninja_env import __version__ as found
        except ImportError:
            return None, b""
        if found != version:
            return found, b""
        from ninja_agents.jobs.serialization import run_packed_job

        try:
            return found, run_packed_job(*job)
        except ModuleNotFoundError as error:
            from ninja_env import SettingError as MistakeError

            raise MistakeError(
                f"A Ray node cannot import {error.name!r}. Install it on every node, or if it is "
                "your own file, import it at the top of your agent's module, and name the agent "
                "as module:callable."
            ) from error

    return ninja_job


def _checked_result(version: str | None, result: bytes) -> Any:
    if version != __version__:
        found = "no working ninja-env" if version is None else f"ninja-env {version}"
        raise SettingError(
            f"A Ray node has {found}, and this machine has {__version__}: "
            "install the same version on every node."
        )
    return unpack_result(result)


def _check_answers(address: str) -> None:
    """Fail at once if no cluster answers. ``ray.init`` would retry a wrong address for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"ray://{address}")
        host, port = parts.hostname if parts.scheme == "ray" else None, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise SettingError(
            f"Ray address {brief(address)}: write HOST:PORT, ray://HOST:PORT or {_AUTO}."
        )
    try:
        with socket.create_connection((host, port), _ANSWER_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return
            connection.sendall(_GREETING)
            with connection.makefile("rb") as reply:
                if reply.read(len(_SETTINGS_FRAME_START))[3:] == _SETTINGS_FRAME_START[3:]:
                    return
        problem = "another service is there"
    except (OSError, UnicodeError) as error:
        problem = getattr(error, "strerror", None) or str(error)
    raise SettingError(
        f"No Ray cluster answers at {brief(address)} ({problem}). "
        "Give the address that `ray start --head` printed."
    )


@contextmanager
def _connected(address: str) -> Iterator[None]:
    """Connect to the cluster for the block, or use the connection that the program has."""
    import ray

    if ray.is_initialized():
        if address not in (_AUTO, ray.get_runtime_context().gcs_address):
            raise SettingError(
                f"This program is already connected to Ray, so it cannot use {brief(address)}: "
                f"give {_AUTO!r} for that connection, or call ray.shutdown() first."
            )
        yield
        return
    # Ray installs a SIGTERM handler of its own, and leaves it in place when it shuts down.
    with handle_signals([signal.SIGTERM]), ExitStack() as stack:
        stack.callback(ray.shutdown)
        try:
            ray.init(address, logging_level=logging.ERROR)
        except Exception as error:  # The type depends on the cause and on Ray's version.
            reason = " ".join(str(error.__cause__ or error).split())
            raise SettingError(
                f"Cannot join the Ray cluster at {brief(address)}: {reason.rstrip('.')}. Use its "
                "versions of Python and Ray, and ray://HOST:10001 if this is not one of its nodes."
            ) from error
        yield
        time.sleep(_LOG_SECONDS)  # What the jobs printed last is still on its way.
