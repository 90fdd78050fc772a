"""Refusing options that need more memory than the machine has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ninja_agents.trained import MAX_WEIGHTS_BYTES
from ninja_agents.training.config import TrainConfig
from ninja_env import SettingError

_FLOAT_BYTES = 4
_COPIES_OF_WEIGHTS = 8  # Adam's two averages, the gradient, the checkpoint and scratch space
_COPIES_OF_ROLLOUT = 2  # It is joined into one array.
_READ_SHARE = 0.6  # A network has a row of weights for about this much of an observation.
_BYTES_A_CELL = 25  # A game's grid and its searches
_GIGABYTE = 10**9


def require_memory(config: TrainConfig, env: Any, sparse: bool) -> None:
    """Estimate a run's memory from one of its envs, before any is taken."""
    import psutil

    obs, _ = env.reset(seed=0)
    parts = [np.asarray(part) for part in (obs.values() if isinstance(obs, dict) else [obs])]
    entries, size = sum(part.size for part in parts), sum(part.nbytes for part in parts)
    set_inputs = sum(np.count_nonzero(part) for part in parts)
    stored = entries / 8 + _FLOAT_BYTES * len(env.unwrapped.layout.stats) if sparse else size
    widths = (entries * _READ_SHARE, *config.hidden)
    weights = _FLOAT_BYTES * sum(a * b for a, b in zip(widths, config.hidden, strict=False))
    a_sample = 3 * _FLOAT_BYTES * (sum(config.hidden) + (set_inputs if sparse else entries))
    dungeon = env.unwrapped.dungeon
    an_env = 3 * size + dungeon.width * dungeon.height * _BYTES_A_CELL
    needs = {
        "num_envs, n_steps or view": config.rollout * stored * _COPIES_OF_ROLLOUT,
        "hidden or view": weights * _COPIES_OF_WEIGHTS * (config.cores or 1),
        "batch_size, hidden or view": min(config.batch_size, config.rollout) * a_sample,
        "num_envs, size or view": config.num_envs * an_env,
        "validation_episodes, size or view": config.validation_episodes * an_env,
    }
    needed, there = sum(needs.values()), psutil.virtual_memory().total
    if needed > there:
        raise SettingError(
            f"This run needs about {needed / _GIGABYTE:,.0f} GB of memory, and there are "
            f"{there / _GIGABYTE:,.0f} GB: lower {max(needs, key=needs.__getitem__)}."
        )
    if weights > MAX_WEIGHTS_BYTES:
        raise SettingError(
            f"The network would take about {weights / 10**6:,.0f} MB, and a weights file may have "
            f"{MAX_WEIGHTS_BYTES / 10**6:,.0f} MB: lower hidden or view."
        )


@contextmanager
def memory_errors_explained() -> Iterator[None]:
    """Explain a failed allocation, since a process may be allowed less than the machine has."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Torch has no class of error for the CPU's memory.
        said = any(words in str(error) for words in ("allocate memory", "out of memory"))
        if not (said or isinstance(error, MemoryError)):
            raise
        raise SettingError(
            "Memory ran out: lower view, num_envs, n_steps, batch_size or hidden."
        ) from None
