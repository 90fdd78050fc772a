"""Matrix products by oneDNN, which uses AVX-512 also on AMD's CPUs, where MKL does not.

Torch calls oneDNN only if it may round to bfloat16. Few CPUs do round, and those are left to MKL.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import torch

_PROBE_SIDE = 256  # A smaller product might keep float32 where a large one does not.


def quick_products() -> AbstractContextManager[None]:
    """Keep users' code out of the block, where ``torch.get_float32_matmul_precision`` raises."""
    return _by_onednn() if _keeps_float32() else nullcontext()


@contextmanager
def _by_onednn() -> Iterator[None]:
    matmul = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    usual, matmul.fp32_precision = matmul.fp32_precision, "bf16"
    try:
        yield
    finally:
        matmul.fp32_precision = usual


@cache
def _keeps_float32() -> bool:
    if not hasattr(torch.backends.mkldnn, "matmul"):  # Torch 2.8
        return False
    thirds = torch.full((_PROBE_SIDE, _PROBE_SIDE), 1 / 3)
    with _by_onednn():
        return torch.equal(thirds @ torch.eye(_PROBE_SIDE), thirds)
