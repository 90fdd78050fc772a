"""Deferring Ctrl-C and SIGTERM until training can stop cleanly."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ninja_env.signals import handle_signals


class TrainingStopped(KeyboardInterrupt):
    """A signal ended training early, after a checkpoint was written."""

    def __init__(self, signal_number: int, steps: int) -> None:
        super().__init__(signal_number, steps)
        self.signal_number = signal_number
        self.steps = steps


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Note the first signal in a list instead of acting on it. A second one acts as usual."""
    received: list[int] = []
    with ExitStack() as handlers:

        def defer(number: int, _frame: object) -> None:
            received.append(number)
            handlers.close()

        handlers.enter_context(handle_signals((signal.SIGINT, signal.SIGTERM), defer))
        yield received
