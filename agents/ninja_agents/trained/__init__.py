"""Trained agents: reading their files, and running them.

The modules ``policies``, ``torch_agent`` and ``zipped`` load torch, so they are imported by name
where they are needed.
"""

from ninja_agents.trained.network import (
    ALGORITHMS,
    MASKABLE,
    PPO,
    RECURRENT,
    Network,
    checked_widths,
)
from ninja_agents.trained.sources import WeightsSource, pretrained_path
from ninja_agents.trained.weights import Weights
