"""What one process needs besides the weights to resume exactly, as a pickle."""

from __future__ import annotations

import pickle
import random
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np
import torch

from ninja_agents.trained.policies import buffers_of

# The attributes that a model keeps from one rollout to the next, besides its policy and its envs.
_CARRIED = (
    "ep_info_buffer",
    "ep_success_buffer",
    "last_memory",
    "_last_episode_starts",
    "_last_obs",
    "_n_updates",
)


def pickled_state(model: Any, stage: int) -> bytes:
    """Pickle the envs, the optimiser and the random generators. It is empty if that fails."""
    state = {
        "carried": {name: getattr(model, name) for name in _CARRIED},
        "stage": stage,
        "envs": model.env.unwrapped,  # SB3's wrapper for pictures cannot be pickled.
        "optimizer": model.policy.optimizer.state_dict(),
        "buffers": buffers_of(model.policy),  # Each process has its own batch statistics.
        "random": random.getstate(),
        "numpy": np.random.get_state(),
        "torch": torch.get_rng_state(),
        "cuda": torch.cuda.get_rng_state(model.device) if model.device.type == "cuda" else None,
    }
    # Plain pickle goes first. It stores classes by name, so that a resume runs their latest code.
    for pickler in (pickle, cloudpickle):
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            return bytes(pickler.dumps(state))
    return b""  # A user's wrapper holds something such as an open file.


def restore_state(model: Any, state: Mapping[str, Any]) -> int:
    """Put an unpickled state into a model, and return its stage of the curriculum."""
    model.set_env(state["envs"])
    vars(model).update(state["carried"])
    model.policy.optimizer.load_state_dict(state["optimizer"])
    for name, buffer in buffers_of(model.policy).items():
        buffer.copy_(state["buffers"][name])
    random.setstate(state["random"])
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["torch"])
    if state["cuda"] is not None:
        torch.cuda.set_rng_state(state["cuda"], model.device)
    return int(state["stage"])
