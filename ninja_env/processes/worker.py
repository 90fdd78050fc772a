"""A worker process, which keeps one object and calls its methods on request."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ninja_env.engine import SettingError
from ninja_env.processes.messages import Channel, pack_error, pack_result

# A fork would inherit locks that other threads hold, and multiprocessing's spawn would run the
# user's script again.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_PARENT_VARIABLE = "NINJA_ENV_WORKER_OF"
_GREETING = b"ninja-env worker\n"
_WATCH_SECONDS = 0.5


class Worker:
    """The parent's end. The process ends when this is stopped or collected, or the parent ends.

    The first request is a function and its arguments, and makes the object. Each later request is
    the name of a method and its arguments.
    """

    def __init__(self, descriptors: Sequence[int]) -> None:
        if _PARENT_VARIABLE in os.environ:
            raise SettingError(
                "A worker cannot start workers. If your game's module makes an env with workers=, "
                'move that under `if __name__ == "__main__":`.'
            )
        self._parent = os.getpid()
        self._process = process = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, _PARENT_VARIABLE: str(self._parent)},
            pass_fds=descriptors,
            # Ctrl-C is for the parent alone. Each system ignores the other's way to say so.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.stop = weakref.finalize(self, _stop, process, self._parent)
        assert process.stdin is not None
        self._channel = Channel(process.stdout, process.stdin)
        self._owes_reply = False
        self._in_mid_message = False

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    def await_start(self) -> None:
        """Skip whatever Python printed while it started."""
        if not any(line.endswith(_GREETING) for line in self._process.stdout or ()):
            raise self._death()

    def send(self, request: bytes) -> None:
        if os.getpid() != self._parent:
            raise ChildProcessError("A fork cannot use its parent's workers: make a new env in it.")
        if self._in_mid_message:
            self.stop()
        if not self.stop.alive:
            raise ChildProcessError("A worker of this env has stopped: make a new env.")
        if self._owes_reply:  # The last call was cut short, by an error or by Ctrl-C.
            self.receive()
        self._in_mid_message = self._owes_reply = True
        try:
            self._channel.send(request)
        except OSError:
            raise self._death() from None
        self._in_mid_message = False

    def receive(self) -> bytes:
        self._channel.wait()
        self._in_mid_message = True
        try:
            reply = self._channel.receive()
        except EOFError:
            raise self._death() from None
        self._owes_reply = self._in_mid_message = False
        return reply

    def _death(self) -> ChildProcessError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)  # Killing it now would hide its own exit code.
        self.stop()
        return ChildProcessError(
            f"A worker process died with exit code {self.exit_code}, and its games are "
            "lost: make a new env. If memory ran out, use fewer envs."
        )


def _stop(process: subprocess.Popen[bytes], parent: int) -> None:
    if os.getpid() == parent:
        process.kill()  # It has nothing to save, and may be stuck in a user's game.
        process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            pipe.close()  # type: ignore[union-attr]


def serve() -> None:
    """The worker's end: answer requests until the parent is gone."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A game's own print() or input() must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if sys.platform != "win32":
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    channel = Channel(reader, writer)
    served: Any = None
    with suppress(EOFError, OSError):
        writer.write(_GREETING)
        writer.flush()
        while True:
            channel.wait()
            request = channel.receive()
            try:
                method, arguments = pickle.loads(request)
                if served is None:
                    served, result = method(*arguments), None
                else:
                    result = getattr(served, method)(*arguments)
                reply = pack_result(result)
            except BaseException as error:
                reply = pack_error(error)
            channel.send(reply)
    _exit()


def _exit_with_parent() -> None:
    """The pipe's end is no sign while a game is stuck, or a fork of the parent holds it open."""
    while os.getppid() == int(os.environ[_PARENT_VARIABLE]):
        time.sleep(_WATCH_SECONDS)
    _exit()


def _exit() -> None:
    """End at once, with any process that a user's code has started here."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # A worker leads a process group of its own.
    os._exit(0)
