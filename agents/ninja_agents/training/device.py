"""The torch device that a run names. Torch takes seconds to load, so it is imported late."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ninja_env import SettingError
from ninja_env.engine import brief

if TYPE_CHECKING:
    import torch


def is_cpu(name: str) -> bool:
    return name == "cpu" or checked_device(name).type == "cpu"


def checked_device(name: str) -> torch.device:
    import torch
    from stable_baselines3.common.utils import get_device

    try:
        # SB3 would silently use the CPU if the GPU were missing.
        device = get_device() if name == "auto" else torch.device(name)
        if device == torch.device("cuda") and "LOCAL_RANK" in os.environ:  # Under torchrun
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError):
        raise SettingError(
            f"device={brief(name)} is not available to this torch: use cpu, or auto."
        ) from None
    return device
