"""The evaluation's end of an isolated process, which it stops if it passes a limit."""

from __future__ import annotations

import math
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from ninja_agents.evaluation.conditions import Limits
from ninja_agents.evaluation.errors import AgentError
from ninja_agents.evaluation.isolation.host import Host
from ninja_env.processes import Worker

_WATCH_SECONDS = 0.02


class IsolatedProcess:
    """Calls the methods of a `Host`, while a thread watches its time and its memory.

    Attributes:
        is_running: False once it has ended, or has been stopped.
    """

    def __init__(self, limits: Limits, folder: str | None) -> None:
        import psutil

        self._limits = limits
        self._deadline = math.inf
        self._late = self._breach = AgentError("", "")
        self._closed = threading.Event()
        self._worker = Worker([])
        self.is_running = True
        self._worker.await_start()
        self._worker.send(pickle.dumps((Host, (folder,))))
        self._worker.receive()
        self._process = psutil.Process(self._ask(pickle.dumps(("pid", ()))))
        threading.Thread(target=self._watch, daemon=True).start()

    def load(self, method: str, *arguments: Any) -> Any:
        """Call a method that loads the agent."""
        seconds = self._limits.load_seconds
        self._late = AgentError("too slow", f"It took over {seconds:g} seconds to load.")
        result = self._ask(pickle.dumps((method, arguments)), seconds)
        text = (
            f"A move took over {self._limits.move_seconds:g} seconds, the limit of --move-seconds."
        )
        self._late = AgentError("too slow", text)
        return result

    def move(self, method: str, *arguments: Any) -> Any:
        """Call a method that may take as long as a move."""
        return self._ask(pickle.dumps((method, arguments)), self._limits.move_seconds)

    def close(self) -> None:
        if self.is_running:
            self.is_running = False
            self._closed.set()
            self._kill()
            self._worker.stop()

    def _ask(self, request: bytes, seconds: float = math.inf) -> Any:
        self._deadline = time.monotonic() + seconds
        try:
            self._worker.send(request)
            (result, failure), _ = pickle.loads(self._worker.receive())
        except Exception:  # It has ended, or has garbled its reply.
            self._deadline = math.inf
            self.close()
            ending = f"Its process ended with exit code {self._worker.exit_code}."
            breach = self._breach.args if self._breach.cause else ("exited", ending)
            raise AgentError(*breach) from None
        is_late, self._deadline = time.monotonic() > self._deadline, math.inf
        if is_late:  # The thread looks only now and then, and may be about to stop it.
            self.close()
            raise AgentError(*self._late.args)
        if failure is not None:
            raise AgentError(*map(str, failure))
        return result

    def _watch(self) -> None:
        import psutil

        most = self._limits.memory_mb
        with suppress(psutil.Error):
            while not (self._breach.cause or self._closed.wait(_WATCH_SECONDS)):
                if time.monotonic() > self._deadline:
                    self._breach = self._late
                elif self._process.memory_info().rss > most * 2**20:
                    text = f"It used over {most:,} MB of memory, the limit of --memory-mb."
                    self._breach = AgentError("out of memory", text)
        if not self._closed.is_set():
            self._kill()

    def _kill(self) -> None:
        """Stop it with all that it has started, since those could hold its pipes open."""
        import psutil

        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            return
        with suppress(psutil.Error):
            for process in (*self._process.children(recursive=True), self._process):
                process.kill()
