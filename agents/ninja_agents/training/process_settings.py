"""The process-wide settings that make learning fast."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def process_settings(threads: int) -> Iterator[None]:
    """Apply the settings for a run, and undo them afterwards."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        # NumPy's idle threads would spin on the cores that torch needs.
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        torch.set_num_threads(threads)
        # Adam's averages for rare inputs decay into denormals, which are very slow.
        torch.set_flush_denormal(True)
        stack.callback(torch.set_flush_denormal, False)
        gc.freeze()  # Or each full collection would search torch's modules and all the games.
        stack.callback(gc.unfreeze)
        yield
