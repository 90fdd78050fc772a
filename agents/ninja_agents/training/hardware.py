"""Choosing a run's device and its number of processes. Nothing is timed, so the choice repeats."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ninja_agents.training.config import AUTO, MOST_DEFAULT_CORES, TrainConfig
from ninja_env import SettingError
from ninja_env.engine import brief

if TYPE_CHECKING:  # It takes seconds to load.
    import torch

_FEWEST_ENVS_A_CORE = 64  # With fewer, a process waits for the others longer than it works.


def with_hardware(config: TrainConfig, suits_gpu: bool, has_own_code: bool) -> TrainConfig:
    """State the device and the cores that a run has, if it starts here."""
    device, cores = config.device, torchrun_size() or config.cores
    if device == AUTO:
        device = gpu_or_cpu() if suits_gpu and cores is None else "cpu"
    # Callbacks and hooks run in the leader alone, and a GPU is not one of the cores.
    if cores is None and not has_own_code and is_cpu(device):
        fitting = usable_cores() // config.threads, config.num_envs // _FEWEST_ENVS_A_CORE
        cores = min(MOST_DEFAULT_CORES, *fitting)
    return config.fixed(device=device, cores=cores or 1)


def usable_cores() -> int:
    """Return how many cores this process may use, by its affinity and its container's quota."""
    import loky

    return int(loky.cpu_count())


def torchrun_size() -> int | None:
    """Return how many processes ``torchrun`` has started, if this is one of them."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


def gpu_or_cpu() -> str:
    """Return the device that Stable-Baselines3 would choose."""
    from stable_baselines3.common.utils import get_device

    return get_device().type


def is_cpu(name: str) -> bool:
    return name.partition(":")[0] == "cpu"


def checked_device(name: str) -> torch.device:
    """Refuse a missing GPU, where SB3 would silently use the CPU."""
    import torch

    try:
        device = torch.device(name)
        if device == torch.device("cuda") and "LOCAL_RANK" in os.environ:  # Under torchrun
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(
            f"device={brief(name)} is not available to this torch ({cause_of(error)}): use cpu, "
            "auto, cuda for an NVIDIA GPU, or mps on a Mac."
        ) from None
    return device


def cause_of(error: Exception) -> str:
    """Return the first sentence of one of torch's errors, which can fill a screen."""
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
