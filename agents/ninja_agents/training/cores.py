"""How many processes train a run."""

from __future__ import annotations

import os

from ninja_agents.training.config import MOST_DEFAULT_CORES, TrainConfig
from ninja_agents.training.share import Share

_FEWEST_ENVS_A_CORE = 64  # With fewer, a process waits for the others longer than it works.


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    affinity = getattr(os, "sched_getaffinity", None)  # macOS and Windows lack it.
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def cores_for(config: TrainConfig, has_callback: bool) -> int:
    """Return the number of processes that a run has, if it starts here."""
    if share := torchrun_share():
        return share.size
    if config.cores is not None:
        return config.cores
    # A callback would see only the leader's envs, and a GPU is not one of the cores.
    if has_callback or config.device != "cpu":
        return 1
    fitting = usable_cores() // config.threads, config.num_envs // _FEWEST_ENVS_A_CORE
    return max(1, min(MOST_DEFAULT_CORES, *fitting))


def torchrun_share() -> Share | None:
    """Return this process's place, if ``torchrun`` started it."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return None
    return Share(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
