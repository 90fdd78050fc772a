"""Trained agents: reading their files, and running them.

The modules ``policies``, ``trunk``, ``torch_agent`` and ``zipped`` load torch, so they are imported
by name where they are needed.
"""

from ninja_agents.trained.head import Head
from ninja_agents.trained.network import (
    ALGORITHMS,
    MASKABLE,
    OWN,
    PLAIN,
    PPO,
    RECURRENT,
    SYMMETRIC,
    Network,
    checked_widths,
)
from ninja_agents.trained.sources import PRETRAINED, WeightsSource, pretrained_path
from ninja_agents.trained.symmetry import SYMMETRIES, SymmetryEncoder
from ninja_agents.trained.weights import LAST_WEIGHTS, MAX_WEIGHTS_BYTES, Weights
