"""Ending in good order when the terminal closes."""

from __future__ import annotations

import signal
from contextlib import AbstractContextManager

from ninja_env.signals import handle_signals

_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


def interrupt_on_hangup() -> AbstractContextManager[None]:
    """Make a closed terminal or a log-out act as Ctrl-C does, which saves and cleans up."""
    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    # A signal that is being ignored, as under nohup, stays ignored.
    unhandled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    return handle_signals(unhandled, signal.default_int_handler)
