"""A worker process, which keeps one object and calls its methods on request."""

from __future__ import annotations

import io
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, Any

from ninja_env.engine import SettingError
from ninja_env.processes.serialization import reply_to, unpack_reply

# A fork would inherit locks that other threads hold, and multiprocessing's spawn would run the
# user's script again.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from {} import serve; serve({}, {}, {})"
_ROLES_VARIABLE = "NINJA_ENV_WORKER_ROLES"
_GREETING = b"ninja-env worker\n"
_WATCH_SECONDS = 0.5
_LENGTH_BYTES = 8
_SPIN_SECONDS = 0.001
_LONGEST_NAP_SECONDS = 0.05
_NAP_SHARE = 0.05
_to_parent: Channel


class WorkerError(ChildProcessError):
    """A worker has died, so its work is lost."""


class Worker:
    """The parent's end. The process ends when this is stopped or collected, or the parent ends.

    A request is a pickled pair. The first is a function and its arguments, and makes the object.
    Each later one is the name of a method and its arguments.
    """

    def __init__(
        self, role: str, descriptors: Sequence[int] = (), confined: Mapping[str, str] | None = None
    ) -> None:
        """No worker can start another of its own ``role``, which would go on without end.

        ``confined`` is the whole environment of a worker that gives up rights as it makes its
        object. Only later threads inherit that, so it starts none before.
        """
        roles = os.environ.get(_ROLES_VARIABLE, "").split()
        inherited = [] if confined else roles  # It must not matter which worker starts that one.
        if role in roles:
            raise SettingError(
                "A worker cannot start workers. If a module of yours passes workers= or cores=, "
                'move that under `if __name__ == "__main__":`.'
            )
        self._parent = os.getpid()
        with ExitStack() as stack:
            output = 2  # Windows passes on no descriptors, so there a worker prints to stderr.
            if sys.platform != "win32":
                stack.callback(os.close, output := os.dup(1))
                descriptors = [*descriptors, output]
            program = _PROGRAM.format(__name__, self._parent, output, confined is not None)
            self._process = process = subprocess.Popen(
                [sys.executable, "-c", program, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**(confined or os.environ), _ROLES_VARIABLE: " ".join([*inherited, role])},
                pass_fds=descriptors,
                # Ctrl-C is for the parent alone. Each system ignores the other's way to say so.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self.stop = weakref.finalize(self, _stop, process, self._parent)
        assert process.stdin is not None
        self._channel = Channel(process.stdout, process.stdin)
        self._has_greeted = self._owes_reply = self._in_mid_message = False

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    def call(self, request: bytes) -> Any:
        self.send(request)
        return self.receive()

    def send(self, request: bytes) -> None:
        if os.getpid() != self._parent:
            raise WorkerError("A fork cannot use its parent's workers: make a new env in it.")
        if self._in_mid_message:
            self.stop()
        if not self.stop.alive:
            raise WorkerError("A worker of this env has stopped: make a new env.")
        if not self._has_greeted:  # Skip whatever Python printed while it started.
            if not any(line.endswith(_GREETING) for line in self._process.stdout or ()):
                raise self._death()
            self._has_greeted = True
        if self._owes_reply:  # The last call was cut short, by an error or by Ctrl-C.
            self.reply()
        self._in_mid_message = self._owes_reply = True
        try:
            self._channel.send(request)
        except OSError:
            raise self._death() from None
        self._in_mid_message = False

    def receive(self) -> Any:
        """Return the result of the last request, or raise its error."""
        return unpack_reply(self.reply())

    def kill(self) -> None:
        """End the process from any thread. A call that waits for it raises `WorkerError`."""
        _kill(self._process)

    def reply(self) -> bytes:
        """Return the reply to the last request, still pickled."""
        self._channel.wait()
        self._in_mid_message = True
        try:
            reply = self._channel.receive()
        except EOFError:
            raise self._death() from None
        self._owes_reply = self._in_mid_message = False
        return reply

    def _death(self) -> WorkerError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)  # Killing it now would hide its own exit code.
        self.stop()
        return WorkerError(
            f"A worker process died with exit code {self.exit_code}, and its work is lost. If "
            "memory ran out, use fewer workers or envs."
        )


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Kill a worker with all that it has started, since those could hold its pipes open."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _stop(process: subprocess.Popen[bytes], parent: int) -> None:
    if os.getpid() == parent:
        _kill(process)  # It has nothing to save, and may be stuck in a user's code.
        process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            pipe.close()  # type: ignore[union-attr]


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


def serve(parent: int, output: int, is_confined: bool) -> None:
    """The worker's end: answer requests until the parent is gone."""
    global _to_parent  # noqa: PLW0603 (a process has one parent)
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A user's print() or input() must not touch the pipes.
    os.dup2(nothing := os.open(os.devnull, os.O_RDWR), 0)
    if sys.platform != "win32":  # A fork that held the pipe open would hide this process's death.
        os.register_at_fork(after_in_child=partial(os.dup2, nothing, writer.fileno()))
    os.dup2(output, 1)
    if sys.platform != "win32":
        os.close(output)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    watchdog = threading.Thread(target=_exit_with, args=(parent,), daemon=True)
    if not is_confined:
        watchdog.start()
    channel, served = Channel(reader, writer), list[Any]()
    _to_parent = channel

    def answer(request: bytes) -> Any:
        method, arguments = pickle.loads(request)
        if served:
            return getattr(served[0], method)(*arguments)
        served.append(method(*arguments))
        return watchdog.start() if is_confined else None

    with suppress(EOFError, OSError):
        writer.write(_GREETING)
        writer.flush()
        while True:
            channel.wait()
            channel.send(reply_to(answer, channel.receive()))
    _exit()


def ask_parent(value: Any) -> Any:
    """In the middle of a call, reply with a value, and unpickle what the parent sends next."""
    _to_parent.send(reply_to(lambda: value))
    _to_parent.wait()
    return pickle.loads(_to_parent.receive())


def _exit_with(parent: int) -> None:
    """The pipe's end is no sign while a job is busy, or a fork of the parent holds it open."""
    if sys.platform == "win32":  # There a process keeps the number of a parent that has ended.
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
    _exit()


def _exit() -> None:
    """End at once, with any process that a user's code has started here."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # A worker leads a process group of its own.
    os._exit(0)
