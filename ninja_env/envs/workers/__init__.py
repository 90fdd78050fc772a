"""What ``workers=`` runs on: one batch of envs, spread over several processes."""

from __future__ import annotations

from typing import Any

from ninja_env.engine import whole_number
from ninja_env.envs.env_batch import MAX_ENVS, BaseBatch, EnvBatch


def make_batch(num_envs: Any, workers: Any, limit: Any, /, **settings: Any) -> BaseBatch:
    """The envs of a vector env, in this many processes."""
    count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
    workers = whole_number("workers", workers, 1, count)
    if workers == 1:
        return EnvBatch(count, limit, **settings)
    from ninja_env.envs.workers.spread_batch import SpreadBatch

    return SpreadBatch(count, workers, limit, **settings)
