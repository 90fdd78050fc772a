"""Running jobs on a Ray cluster that is already up, and shares no disk with this machine."""

from __future__ import annotations

import logging
import os
import pickle
import signal
import socket
import sys
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

import cloudpickle  # type: ignore[import-untyped]

from ninja_agents.trust import users_modules
from ninja_env import SettingError, __version__
from ninja_env.engine import brief
from ninja_env.processes import WorkerError, dumps, unpack_reply
from ninja_env.signals import handle_signals

WAKE_SECONDS = 0.2  # On Windows, Ctrl-C takes effect only when a wait ends.
RETRIES = 3

_AUTO = "auto"
_ANSWER_SECONDS = 5
_LOG_SECONDS = 0.5
_JOINING_FIX = " Use its versions of Python and Ray, and ray://HOST:10001 from outside its nodes."
# Ray speaks gRPC, which runs on HTTP/2. A connection opens with this greeting, and then each side
# sends a frame of type SETTINGS.
_SETTINGS_FRAME_START = b"\x00\x00\x00\x04"
_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + _SETTINGS_FRAME_START + bytes(5)


def run_on_cluster(
    function: Callable[[Any], Any], inputs: Sequence[Any], address: str, cpus: int, gpus: int
) -> Generator[Any, None, None]:
    """Yield each job's items when it ends. A job whose worker dies is retried `RETRIES` times."""
    if address != _AUTO:
        _check_answers(address)
    # Ray would show only one of several lines that differ just in their numbers, as the progress
    # of runs does. It reads this when it is first imported.
    os.environ.setdefault("RAY_DEDUP_LOGS", "0")
    import ray

    with _own_code_by_value():
        shared, *jobs = map(dumps, (function, *inputs))
    with _connected(address):
        _announce_shortage({"CPU": cpus, "GPU": gpus})
        # Unless max_retries is 0, Ray retries a task that it killed for memory without limit.
        task = ray.remote(num_cpus=cpus, num_gpus=gpus, max_retries=0)(_make_task(__version__))
        yield from _results(task, ray.put(shared), jobs)


def run_job(function: bytes, argument: bytes) -> list[Any]:
    """Run a job on a node."""
    try:
        return list(pickle.loads(function)(pickle.loads(argument)))
    except ModuleNotFoundError as error:
        raise SettingError(
            f"A Ray node cannot import {error.name!r}. Install it on every node, or if it is your "
            "own file, import it at the top of your agent's module, and name the agent as "
            "module:callable."
        ) from error


@contextmanager
def _own_code_by_value() -> Iterator[None]:
    """Within the block, pickle the user's own modules by value instead of by name.

    A job then carries the code that it needs to a node that lacks the files. Ray's ``runtime_env``
    cannot do this for a program that is already connected to its cluster.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in users_modules():
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _announce_shortage(needs: dict[str, int]) -> None:
    """Say so if no node can run a job. It is no error, since an autoscaler may add such a node."""
    import ray

    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    offers = [node["Resources"] for node in nodes if node["Alive"]]
    if not any(all(offer.get(kind, 0) >= n for kind, n in needs.items()) for offer in offers):
        wanted = " and ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in needs.items() if n)
        print(f"No Ray node has {wanted}: waiting for one to join.", file=sys.stderr)


def _results(task: Any, function: Any, jobs: Sequence[bytes]) -> Iterator[Any]:
    import ray
    from ray.exceptions import RayError

    pending = {task.remote(function, job): index for index, job in enumerate(jobs)}
    deaths = Counter[int]()
    try:
        while pending:
            ray.wait(list(pending), timeout=WAKE_SECONDS)
            done, _ = ray.wait(list(pending), num_returns=len(pending), timeout=0)
            failures: list[Exception] = []  # They are raised last, so that no result is dropped.
            for reference in done:
                index = pending.pop(reference)
                try:
                    yield from _checked_result(*ray.get(reference))
                except RayError as error:
                    deaths[index] += 1
                    if deaths[index] <= RETRIES:
                        pending[task.remote(function, jobs[index])] = index
                    else:
                        failures.append(_lost(error))
                except Exception as error:
                    failures.append(error)
            if failures:
                raise failures[0]
    finally:
        for reference in pending:
            ray.cancel(reference, force=True)


def _lost(error: Exception) -> WorkerError:
    return WorkerError(
        f"The cluster lost a job ({type(error).__name__}), even with {RETRIES} retries. If memory "
        "ran out, give its nodes more, or fewer CPUs."
    )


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
        from importlib import import_module

        from ninja_env.processes import reply_to

        return found, reply_to(import_module("ninja_agents.jobs.cluster").run_job, *job)

    return ninja_job


def _checked_result(version: str | None, reply: bytes) -> Any:
    if version != __version__:
        found = "no working ninja-env" if version is None else f"ninja-env {version}"
        raise SettingError(
            f"A Ray node has {found}, and this machine has {__version__}: "
            "install the same version on every node."
        )
    return unpack_reply(reply)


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
            fix = "" if "token" in reason else _JOINING_FIX  # Ray says how to get its token.
            raise SettingError(
                f"Cannot join the Ray cluster at {brief(address)}: {reason.rstrip('.')}.{fix}"
            ) from error
        yield
        time.sleep(_LOG_SECONDS)  # What the jobs printed last is still on its way.
