"""A run's checkpoint. It is a single file, so that it can be replaced atomically.

The file is a weights file with one extra tensor, which holds a pickle for each of the run's
processes. They are opened only under the library versions that wrote them. Under any others,
training resumes from the weights alone.
"""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ninja_agents.trained import Weights
from ninja_agents.training.config import TrainConfig
from ninja_agents.training.folder import Row, RunFolder
from ninja_env import SettingError

_STATE = "pickled_state"
_MAX_BYTES = 20_000_000_000


@dataclass(frozen=True)
class Checkpoint:
    """The state of a run between two rollouts.

    Attributes:
        states: Each process's pickle.
        seconds: The training time so far.
        rows: The progress table so far.
    """

    weights: Weights
    states: list[bytes]
    seconds: float
    rows: list[Row]

    @property
    def steps(self) -> int:
        return int(self.weights.training["steps"])

    @property
    def config(self) -> TrainConfig:
        return TrainConfig.from_stored(self.weights.training["config"])

    def save(self, path: Path) -> None:
        weights, joined = self.weights, b"".join(self.states)
        extra = {"seconds": self.seconds, "rows": self.rows, "crc": zlib.crc32(joined)}
        ends = list(itertools.accumulate(map(len, self.states)))
        replace(
            weights,
            tensors={**weights.tensors, _STATE: np.frombuffer(joined, np.uint8)},
            training={**weights.training, **extra, "state_ends": ends},
        ).save(path)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        weights = Weights.load(path, _MAX_BYTES)
        training, tensors = weights.training, dict(weights.tensors)
        joined = tensors.pop(_STATE, np.empty(0)).tobytes()
        whole = training.keys() >= {"steps", "config", "versions", "seconds", "rows"}
        if not whole or training.get("crc") != zlib.crc32(joined):
            raise SettingError(f"{path} is damaged, or is not a checkpoint: restore it.")
        bounds = itertools.pairwise([0, *training.get("state_ends", [])])
        states = [joined[start:end] for start, end in bounds]
        return cls(replace(weights, tensors=tensors), states, training["seconds"], training["rows"])

    @classmethod
    def of_run(cls, folder: RunFolder, config: TrainConfig) -> Checkpoint | None:
        """Read the checkpoint from which a run can go on, or ``None`` if it never wrote one."""
        path = folder.checkpoint
        if not path.exists():
            if folder.progress.exists():
                raise SettingError(
                    f"{path} is missing, so this run cannot go on: restore it, or start a new run."
                )
            return None
        checkpoint = cls.load(path)
        try:
            checkpoint.config.resumed_with(config.to_mapping())
        except SettingError:
            raise SettingError(
                f"{path} was written under another configuration than {folder.config}: undo the "
                "edit, or start a new run."
            ) from None
        if checkpoint.steps > config.final_steps:
            raise SettingError(
                f"steps={config.steps}: {folder.path} has already taken {checkpoint.steps:,}. "
                "Ask for more, or leave it out."
            )
        return checkpoint

    def changes_since(self, config: TrainConfig, versions: Mapping[str, str]) -> list[str]:
        """List the changes that make the pickles unusable."""
        own = self.config
        then = {**self.weights.training["versions"], "the device": own.device, "cores": own.cores}
        now = {**versions, "the device": config.device, "cores": config.cores}
        return [
            f"{name} changed from {then.get(name)} to {value}"
            for name, value in now.items()
            if then.get(name) != value
        ]
