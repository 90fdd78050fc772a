"""A run's checkpoint. It is a single file, so that it can be replaced atomically.

The file is a weights file with one extra tensor, which holds the bytes of a pickle. The pickle is
opened only under the library versions that wrote it. Under any others, training resumes from the
weights alone.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ninja_agents.trained import Weights
from ninja_agents.training.folder import Row
from ninja_env import SettingError

_STATE = "pickled_state"
_MAX_BYTES = 20_000_000_000


@dataclass(frozen=True)
class Checkpoint:
    """The state of a run between two rollouts.

    Attributes:
        seconds: The training time so far.
        rows: The progress table so far.
    """

    weights: Weights
    pickled_state: bytes
    seconds: float
    rows: list[Row]

    @property
    def steps(self) -> int:
        return int(self.weights.training["steps"])

    def save(self, path: Path) -> None:
        weights = self.weights
        extra = {"seconds": self.seconds, "rows": self.rows, "crc": zlib.crc32(self.pickled_state)}
        replace(
            weights,
            tensors={**weights.tensors, _STATE: np.frombuffer(self.pickled_state, np.uint8)},
            training={**weights.training, **extra},
        ).save(path)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        weights = Weights.load(path, _MAX_BYTES)
        training = weights.training
        state = weights.tensors[_STATE].tobytes() if _STATE in weights.tensors else b""
        whole = training.keys() >= {"steps", "config", "versions", "seconds", "rows"}
        if not whole or training.get("crc") != zlib.crc32(state):
            raise SettingError(f"{path} is damaged, or is not a checkpoint: restore it.")
        return cls(weights, state, training["seconds"], training["rows"])
