"""Turning requests, results and errors into bytes for another process. ``pickle`` reads them."""

from __future__ import annotations

import functools
import io
import pickle
import pkgutil
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from ninja_env.engine import SettingError

_SCRIPT = ("__main__", "__mp_main__")
_CachedFunction = type(functools.cache(id))


def dumps(value: Any) -> bytes:
    """Pickle a value with the code that it needs from the user's script, which no worker runs."""
    script = sys.modules["__main__"]
    with ExitStack() as stack:
        # Under multiprocessing's spawn, the script has a name that no worker can import.
        if script.__name__ not in ("__main__", *cloudpickle.list_registry_pickle_by_value()):
            cloudpickle.register_pickle_by_value(script)
            stack.callback(cloudpickle.unregister_pickle_by_value, script)
        return _Pickler(sends_script=True).dumps(value)


def dumps_by_name(value: Any) -> bytes:
    """Pickle a value for a process that has the user's script, whose code it only names."""
    with suppress(pickle.PicklingError, TypeError, AttributeError):
        return pickle.dumps(value)  # This is quicker, but takes no lambda.
    return _Pickler(sends_script=False).dumps(value)


def reply_to(function: Callable[..., Any], *arguments: Any) -> bytes:
    """Call a function, and pack its result or its error for `unpack_reply`."""
    try:
        return dumps_by_name((function(*arguments), None))
    except BaseException as error:
        packed = b""
        with suppress(Exception):
            packed = dumps_by_name(error)
        # Pickling drops the traceback, and not every error survives it, so text goes along.
        summary = traceback.format_exception_only(error)[0].strip()
        return pickle.dumps((None, (packed, summary, traceback.format_exc().rstrip())))


def unpack_reply(reply: bytes) -> Any:
    """Return a worker's result, or raise its error."""
    result, failure = pickle.loads(reply)
    if failure is None:
        return result
    packed, summary, text = failure
    try:
        error: BaseException = pickle.loads(packed)
    except Exception:
        error = RuntimeError(summary)
    error.add_note(f"It was raised in a worker process:\n{text}")
    raise error


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Unlike pickle, cloudpickle can send a class or a function from a script or a notebook."""

    def __init__(self, sends_script: bool) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file)
        self._sends_script = sends_script
        self._scripts_code: list[Any] = []

    def dumps(self, value: Any) -> bytes:
        try:
            # The list is pickled after the value, and has been filled by then.
            self.dump(_Parcel(value, self._scripts_code) if self._sends_script else value)
        except (pickle.PicklingError, TypeError) as error:
            raise SettingError(
                f"A value cannot be sent to or from a worker ({error}): make such objects inside "
                "your agent's class, keep them out of your game, or use workers=1 and cores=1."
            ) from error
        return self._file.getvalue()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Path):  # A WindowsPath cannot be made on Linux, nor the reverse.
            return Path, (thing.as_posix(),)
        if isinstance(thing, _CachedFunction) and _goes_by_value(thing):  # It pickles only by name.
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if type(thing) is functools.cached_property:  # Before Python 3.12, it holds a lock.
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, type | FunctionType) and thing.__module__ in _SCRIPT:
            if self._sends_script:
                if getattr(sys.modules["__main__"], thing.__name__, None) is thing:
                    self._scripts_code.append(thing)
            elif isinstance(thing, type) and "<locals>" not in thing.__qualname__:
                # Sent back by value, a class would overwrite the methods of the original.
                return pkgutil.resolve_name, (f"__main__:{thing.__qualname__}",)
        return super().reducer_override(thing)


class _Parcel:
    """Unpickles as its value, and gives the script's code its names in the other process too."""

    def __init__(self, *contents: Any) -> None:
        self._contents = contents

    def __reduce__(self) -> tuple[Any, ...]:
        return _unwrapped, self._contents


def _unwrapped(value: Any, scripts_code: list[Any]) -> Any:
    for each in scripts_code:
        setattr(sys.modules["__main__"], each.__name__, each)
    return value


def _goes_by_value(function: Any) -> bool:
    """Whether a worker could not import a function by its name."""
    by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    return function.__module__ in by_value or "<" in getattr(function, "__qualname__", "<")


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
