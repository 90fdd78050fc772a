"""The process-wide settings that make learning fast."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from threadpoolctl import threadpool_limits

from ninja_agents.training.plan import Plan

_PROBE_SIDE = 256  # oneDNN may keep float32 for a small product alone.


@contextmanager
def process_settings(plan: Plan) -> Iterator[None]:
    """Apply the settings for a run, and undo them afterwards."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        # NumPy's idle threads would spin on the cores that torch needs.
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        torch.set_num_threads(plan.config.threads)
        # Adam's averages for rare inputs decay into denormals, which are very slow.
        torch.set_flush_denormal(True)
        stack.callback(torch.set_flush_denormal, False)
        gc.freeze()  # Or each full collection would search torch's modules and all the games.
        stack.callback(gc.unfreeze)
        if plan.is_sparse:  # A user's network computes as the user has set torch up.
            stack.enter_context(_products_by_onednn())
        yield


@contextmanager
def _products_by_onednn() -> Iterator[None]:
    """Multiply matrices with oneDNN, which uses AVX-512 also on AMD's CPUs, where MKL does not.

    Torch calls oneDNN only if it may round to bfloat16. Few CPUs do so, and those are left to MKL.
    """
    matmul = getattr(torch.backends.mkldnn, "matmul", None)  # Torch 2.8 lacks it.
    if matmul is None:
        yield
        return
    usual, matmul.fp32_precision = matmul.fp32_precision, "bf16"
    if not _products_keep_float32():
        matmul.fp32_precision = usual
    try:
        yield
    finally:
        matmul.fp32_precision = usual


def _products_keep_float32() -> bool:
    thirds = torch.full((_PROBE_SIDE, _PROBE_SIDE), 1 / 3)
    return torch.equal(thirds @ torch.eye(_PROBE_SIDE), thirds)
