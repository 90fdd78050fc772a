"""Ctrl-C and SIGTERM, held back until training can stop cleanly."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class TrainingStopped(KeyboardInterrupt):
    """A signal ended training early, after a checkpoint was written."""

    def __init__(self, signal_number: int, steps: int) -> None:
        super().__init__(signal_number, steps)
        self.signal_number = signal_number
        self.steps = steps


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Collect the first signal instead of acting on it. A second one acts as usual."""
    received: list[int] = []
    usual: dict[int, Any] = {}

    def release() -> None:
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def hold(number: int, _frame: object) -> None:
        received.append(number)
        release()

    if threading.current_thread() is threading.main_thread():
        usual.update({number: signal.signal(number, hold) for number in _SIGNALS})
    try:
        yield received
    finally:
        release()
