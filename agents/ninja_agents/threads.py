"""Limiting the threads that torch and NumPy compute on."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def limited_threads(for_torch: int = 1) -> Iterator[None]:
    """Fix the threads, because threaded sums round differently and could change an action."""
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) is not None:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(for_torch)
        # NumPy's idle threads would spin on the cores that torch needs.
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        yield
