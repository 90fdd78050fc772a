"""Pickling jobs and their results, to send them to another process or machine."""

from __future__ import annotations

import functools
import io
import pickle
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import cloudpickle  # type: ignore[import-untyped]

from ninja_env import SettingError

Finished: TypeAlias = Generator[tuple[int, Any], None, None]
"""Yields each job's index and result as the job ends. Closing it stops the remaining jobs."""

WAKE_SECONDS = 0.2  # On Windows, Ctrl-C takes effect only when a wait ends.

_CachedFunction = type(functools.cache(id))


class WorkerError(OSError):
    """A worker died, so its job has no result."""


class PackedJob(NamedTuple):
    """A pickled call, and the pickles of the shared objects that it refers to."""

    call: bytes
    shared: tuple[bytes, ...]


@dataclass(frozen=True)
class Jobs:
    """A function and its inputs. Each ``shared`` object is pickled once, for all the inputs."""

    function: Callable[[Any], Any]
    inputs: Sequence[Any]
    shared: Sequence[object]

    def packed(self) -> list[PackedJob]:
        try:
            pickles = {id(each): _pack(each, {}).call for each in self.shared}
            return [_pack((self.function, one), pickles) for one in self.inputs]
        except (pickle.PicklingError, TypeError) as error:
            raise SettingError(
                f"The job cannot be sent to a worker ({error}). Make such objects inside your "
                "agent's class or factory, or use one local worker."
            ) from error


def run_packed_job(call: bytes, *shared: bytes) -> bytes:
    """Run a job in a worker, and return its pickled result."""
    function, argument = _Unpickler(call, [pickle.loads(each) for each in shared]).load()
    return _pack(function(argument), {}).call


def unpack_result(result: bytes) -> Any:
    """Return the value that the job's function returned."""
    return pickle.loads(result)


def _pack(value: Any, pickles: dict[int, bytes]) -> PackedJob:
    file = io.BytesIO()
    pickler = _Pickler(file, pickles)
    pickler.dump(value)
    return PackedJob(file.getvalue(), tuple(pickles[key] for key in pickler.places))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Unlike pickle, cloudpickle can send a function from a script or a notebook."""

    def __init__(self, file: io.BytesIO, pickles: dict[int, bytes]) -> None:
        super().__init__(file)
        self._pickles = pickles
        self.places: dict[int, int] = {}

    def persistent_id(self, value: object) -> int | None:
        if id(value) not in self._pickles:
            return None
        return self.places.setdefault(id(value), len(self.places))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):  # A WindowsPath cannot be made on Linux, nor the reverse.
            return Path, (value.as_posix(),)
        if isinstance(value, _CachedFunction) and _goes_by_value(value):  # It pickles only by name.
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is functools.cached_property:  # Before Python 3.12, it holds a lock.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


class _Unpickler(pickle.Unpickler):
    def __init__(self, call: bytes, shared: Sequence[object]) -> None:
        super().__init__(io.BytesIO(call))
        self._shared = shared

    def persistent_load(self, place: int) -> object:
        return self._shared[place]


def _goes_by_value(function: Any) -> bool:
    """Whether a worker could not import a function by its name."""
    by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    return function.__module__ in by_value or "<" in getattr(function, "__qualname__", "<")


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
