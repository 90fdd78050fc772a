"""The process-wide settings that make learning fast."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from ninja_agents.threads import limited_threads


@contextmanager
def process_settings(threads: int) -> Iterator[None]:
    """Apply the settings for a run, and undo them afterwards."""
    with limited_threads(threads), ExitStack() as stack:
        # Adam's averages for rare inputs decay into denormals, which are very slow.
        torch.set_flush_denormal(True)
        stack.callback(torch.set_flush_denormal, False)
        gc.freeze()  # Or each full collection would search torch's modules and all the games.
        stack.callback(gc.unfreeze)
        yield
