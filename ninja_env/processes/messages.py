"""What travels between a worker and its parent, and how."""

from __future__ import annotations

import io
import os
import pickle
import pkgutil
import select
import sys
import time
import traceback
from contextlib import ExitStack, suppress
from types import FunctionType
from typing import IO, Any

import cloudpickle  # type: ignore[import-untyped]

from ninja_env.engine import SettingError

_LENGTH_BYTES = 8
_SPIN_SECONDS = 0.001
_LONGEST_NAP_SECONDS = 0.05
_NAP_SHARE = 0.05


class Channel:
    """A pipe in each direction. At most one message is ever waiting in each."""

    def __init__(self, reader: Any, writer: IO[bytes]) -> None:
        self._reader: io.BufferedReader = reader
        self._writer = writer
        if sys.platform != "win32":
            self._poll = select.poll()
            self._poll.register(reader, select.POLLIN)

    def send(self, message: bytes) -> None:
        self._writer.write(len(message).to_bytes(_LENGTH_BYTES) + message)
        self._writer.flush()

    def wait(self) -> None:
        """Return when a message has begun or the other end is gone. It is safe to interrupt."""
        if sys.platform == "win32":
            _await_windows_pipe(self._reader)
        else:
            # Waking a process that sleeps can take as long as stepping a hundred envs.
            deadline = time.perf_counter() + _SPIN_SECONDS
            while not self._poll.poll(0) and time.perf_counter() < deadline:
                os.sched_yield()
        self._reader.peek(1)

    def receive(self) -> bytes:
        return self._read(int.from_bytes(self._read(_LENGTH_BYTES)))

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise EOFError
        return data


def _await_windows_pipe(reader: IO[bytes]) -> None:
    """Look into a pipe between naps, because there Ctrl-C can end a sleep but not a read."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        handle, began = msvcrt.get_osfhandle(reader.fileno()), time.perf_counter()
        with suppress(BrokenPipeError):
            while not _winapi.PeekNamedPipe(handle)[0]:
                waited = time.perf_counter() - began
                nap = min(waited * _NAP_SHARE, _LONGEST_NAP_SECONDS)
                time.sleep(nap if waited > _SPIN_SECONDS else 0)


def pack_request(request: Any) -> bytes:
    """Unlike pickle, cloudpickle can send a class from a script or a notebook."""
    script = sys.modules["__main__"]
    with ExitStack() as stack:
        # Under multiprocessing's spawn, the script has a name that no worker can import.
        if script.__name__ not in ("__main__", *cloudpickle.list_registry_pickle_by_value()):
            cloudpickle.register_pickle_by_value(script)
            stack.callback(cloudpickle.unregister_pickle_by_value, script)
        try:
            return bytes(cloudpickle.dumps(request))
        except (pickle.PicklingError, TypeError) as error:
            raise _unsendable(error) from error


def scripts_code_in(request: Any) -> list[Any]:
    """The classes and functions at the top of the user's script that a request refers to."""
    script, found = vars(sys.modules["__main__"]), []

    class Finder(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: Any) -> Any:
            is_code = isinstance(thing, type | FunctionType) and thing.__module__ == "__main__"
            if is_code and script.get(thing.__name__) is thing:
                found.append(thing)
            return super().reducer_override(thing)

    with suppress(pickle.PicklingError, TypeError):  # `pack_request` explains these.
        Finder(io.BytesIO()).dump(request)
    return found


def pack_result(result: Any) -> bytes:
    try:
        return pickle.dumps((result, None))
    except (pickle.PicklingError, TypeError, AttributeError):
        pass
    try:
        return _pack_for_parent((result, None))
    except (pickle.PicklingError, TypeError) as error:
        raise _unsendable(error) from error


def pack_error(error: BaseException) -> bytes:
    """Pickling drops the traceback, so it goes as text. Not every error can be pickled."""
    text = "".join(traceback.format_exception(error)).rstrip()
    try:
        packed = _pack_for_parent(error)
    except Exception:
        packed = b""
    return pickle.dumps((None, (packed, repr(error), text)))


def unpack_reply(reply: bytes) -> Any:
    """Return a worker's result, or raise its error."""
    result, failure = pickle.loads(reply)
    if failure is None:
        return result
    raise _error_from(*failure)


def _error_from(packed: bytes, summary: str, text: str) -> BaseException:
    try:
        error: BaseException = pickle.loads(packed)
    except Exception:
        error = RuntimeError(summary)
    error.add_note(f"It was raised in a worker process:\n{text}")
    return error


class _ReplyPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        # Sent back by value, a script's class would overwrite the methods of the original.
        is_scripts = isinstance(thing, type) and thing.__module__ in ("__main__", "__mp_main__")
        if is_scripts and "<locals>" not in thing.__qualname__:
            return pkgutil.resolve_name, (f"__main__:{thing.__qualname__}",)
        return super().reducer_override(thing)


def _pack_for_parent(thing: Any) -> bytes:
    file = io.BytesIO()
    _ReplyPickler(file).dump(thing)
    return file.getvalue()


def _unsendable(error: Exception) -> SettingError:
    return SettingError(
        f"A value cannot be sent between processes ({error}): keep such objects out of your "
        "game and of what you pass, or use one process, with workers=1 or cores=1."
    )
