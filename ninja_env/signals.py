"""Signal handlers that last for the length of a ``with`` block."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType


@contextmanager
def handle_signals(
    numbers: Iterable[int], handler: Callable[[int, FrameType | None], object] | None = None
) -> Iterator[None]:
    """Install a handler for some signals, and put the earlier handlers back afterwards.

    Without a ``handler``, this only undoes the changes that the block makes. It does nothing
    outside the main thread, where Python does not allow handlers to be set.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                stack.callback(signal.signal, number, signal.getsignal(number) or signal.SIG_DFL)
                if handler is not None:
                    signal.signal(number, handler)
        yield
