"""A run's checkpoint. It is a single file, so that it can be replaced atomically.

The file is a weights file with further tensors: the optimiser's, and one that holds a pickle for
each of the run's processes. Those pickles are opened only under the versions that wrote them, and
only through a `Trust`. Under any other versions, training resumes with new episodes.
"""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ninja_agents.trained import Weights
from ninja_agents.training.config import AUTO, TrainConfig
from ninja_agents.training.folder import Row, RunFolder
from ninja_agents.training.hardware import gpu_or_cpu
from ninja_agents.trust import Trust
from ninja_env import SettingError

OptimizerState: TypeAlias = dict[int, dict[str, Any]]
"""The optimiser's arrays for each parameter, by its place."""

_STATE, _OPTIMIZER = "pickled_state", "optimizer/"
_MAX_BYTES = 20_000_000_000


@dataclass(frozen=True)
class Checkpoint:
    """The state of a run between two rollouts.

    Attributes:
        states: Each process's pickle.
        seconds: The training time so far.
        rows: The progress table so far.
        hooks: What they hold. It is plain data, so any version can open it.
    """

    weights: Weights
    optimizer: OptimizerState
    states: list[bytes]
    seconds: float
    rows: list[Row]
    hooks: bytes = b""

    @property
    def steps(self) -> int:
        return int(self.weights.record.training["steps"])

    @property
    def device(self) -> str:
        """Earlier versions recorded ``auto``, which then meant any GPU."""
        name = str(self.weights.record.config.get("device"))
        return gpu_or_cpu() if name == AUTO else name

    def save(self, path: Path) -> None:
        record, joined = self.weights.record, b"".join([*self.states, self.hooks])
        extra = {"seconds": self.seconds, "rows": self.rows, "crc": zlib.crc32(joined)}
        extra["state_ends"] = list(itertools.accumulate(map(len, self.states)))
        tensors = {**self.weights.tensors, _STATE: np.frombuffer(joined, np.uint8)}
        for place, arrays in self.optimizer.items():
            tensors |= {f"{_OPTIMIZER}{place}/{name}": array for name, array in arrays.items()}
        Weights(replace(record, training={**record.training, **extra}), tensors).save(path)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        weights = Weights.load(path, _MAX_BYTES)
        training, tensors = weights.record.training, dict(weights.tensors)
        joined = tensors.pop(_STATE, np.empty(0)).tobytes()
        whole = training.keys() >= {"steps", "config", "versions", "seconds", "rows"}
        if not whole or training.get("crc") != zlib.crc32(joined):
            raise SettingError(f"{path} is damaged, or is not a checkpoint: restore it.")
        optimizer: OptimizerState = {}
        for key in [key for key in tensors if key.startswith(_OPTIMIZER)]:
            _, place, name = key.split("/")
            optimizer.setdefault(int(place), {})[name] = tensors.pop(key)
        bounds = itertools.pairwise([0, *training.get("state_ends", [])])
        states = [joined[start:end] for start, end in bounds]
        weights, hooks = replace(weights, tensors=tensors), joined[sum(map(len, states)) :]
        hooks = hooks if weights.record.own_code.hooks else b""
        return cls(weights, optimizer, states, training["seconds"], training["rows"], hooks)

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
            then = TrainConfig.from_stored(checkpoint.weights.record.config, Trust(path))
            then.resumed_with(config.to_mapping())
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
        return checkpoint if checkpoint.optimizer else cls._with_optimizer(checkpoint, folder.model)

    def changes_since(self, config: TrainConfig, versions: Mapping[str, str]) -> list[str]:
        """List the changes that make the pickles unusable."""
        own, then = self.weights.record.config, self.weights.record.training["versions"]
        then = {**then, "the device": self.device, "cores": own.get("cores", 1)}
        now = {**versions, "the device": config.device, "cores": config.cores}
        return [
            f"{name} changed from {then.get(name)} to {value}"
            for name, value in now.items()
            if then.get(name) != value
        ]

    def _with_optimizer(self, model: Path) -> Checkpoint:
        """Before version 3, only a finished run's model held the optimiser as tensors."""
        from ninja_agents.trained.zipped import read_part

        with suppress(Exception):  # Without it, the run says that it has a new optimiser.
            if read_part(raw := model.read_bytes(), "data")["num_timesteps"] == self.steps:
                return replace(self, optimizer=read_part(raw, "policy.optimizer")["state"])
        return self
