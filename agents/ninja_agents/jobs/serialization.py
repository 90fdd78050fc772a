"""Pickling jobs and their results, to send them to another process or machine."""

from __future__ import annotations

import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import cloudpickle  # type: ignore[import-untyped]

from ninja_env import SettingError

Finished: TypeAlias = Generator[tuple[int, Any], None, None]
"""Yields each job's index and result as the job ends. Closing it stops the remaining jobs."""

_OUR_PACKAGES = ("ninja_env", "ninja_agents")


class WorkerError(OSError):
    """A worker died, so its job has no result."""


def pack_job(function: Callable[[Any], Any], argument: Any) -> bytes:
    """Pickle a job. Unlike pickle, cloudpickle can send a function from a script or a notebook."""
    try:
        return bytes(cloudpickle.dumps((function, argument)))
    except (pickle.PicklingError, TypeError) as error:
        raise SettingError(
            f"The job cannot be sent to a worker ({error}). Make such objects inside your "
            "agent's class or factory, or use one local worker."
        ) from error


def run_packed_job(job: bytes) -> bytes:
    """Run a job in a worker, and return its pickled result."""
    function, argument = pickle.loads(job)
    return bytes(cloudpickle.dumps(function(argument)))


def unpack_result(result: bytes) -> Any:
    """Return the value that the job's function returned."""
    return pickle.loads(result)


@contextmanager
def own_code_by_value() -> Iterator[None]:
    """Within the block, pickle the user's own modules by value instead of by name.

    A job then carries the code that it needs to a node that lacks the files. Ray's ``runtime_env``
    cannot do this for a program that is already connected to its cluster.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in _own_modules():
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _own_modules() -> Iterator[ModuleType]:
    """Yield the imported modules that are not part of Python, an installed package or ninja-env."""
    libraries = {
        Path(folder).resolve()
        for folder in (
            *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
            *site.getsitepackages(),
            site.getusersitepackages(),
        )
    }
    for name, module in list(sys.modules.items()):
        if type(module) is not ModuleType or name.partition(".")[0] in _OUR_PACKAGES:
            continue
        file = vars(module).get("__file__") or ""
        is_source = file.endswith(".py") and module.__name__ == name
        if is_source and libraries.isdisjoint(Path(file).resolve().parents):
            yield module
