"""The weights file: a safetensors file whose header holds the run's record. It can run no code."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from ninja_agents.trained.record import RunRecord
from ninja_env.engine import SettingError
from ninja_env.files import read_limited, write_bytes

MAX_WEIGHTS_BYTES = 500_000_000
LAST_WEIGHTS = "policy.safetensors"
"""The name of a run's latest weights."""
PRETRAINED, GENERALIST = "pretrained", "generalist"
"""The shipped agents: each id's own, and the one for all the skill tasks."""
_HEADER_KEY = "ninja-env"
_HEADER_SIZE = struct.Struct("<Q")


def pretrained_path(env_id: str, agent: str = PRETRAINED) -> Path:
    """Return the path of an id's shipped weights. Not every id has such a file."""
    name = env_id.replace("/", "-") if agent == PRETRAINED else agent
    return Path(__file__).with_name("shipped") / f"{name}.safetensors"


@dataclass(frozen=True)
class Weights:
    """A policy's parameters, under Stable-Baselines3's names, and the record of its run."""

    record: RunRecord
    tensors: Mapping[str, NDArray[Any]]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file atomically."""
        header = {_HEADER_KEY: self.record.to_json()}
        write_bytes(path, safetensors.numpy.save(dict(self.tensors), header))

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], limit_bytes: int = MAX_WEIGHTS_BYTES, fix: str = ""
    ) -> Weights:
        """Read a file, with a clear error for one that is damaged or is not ours."""
        raw = read_limited(path, limit_bytes, "an agent's weights", fix)
        name, fix = os.fspath(path), fix or "copy it again, or give the policy.safetensors of a run"
        try:
            tensors = safetensors.numpy.load(raw)
            (size,) = _HEADER_SIZE.unpack_from(raw)
            metadata = json.loads(raw[_HEADER_SIZE.size : _HEADER_SIZE.size + size])
            text = (metadata.get("__metadata__") or {}).get(_HEADER_KEY)
        except (SafetensorError, ValueError, KeyError, TypeError, AttributeError):
            problem = "is cut short, or is not a safetensors file"
            raise SettingError(f"{name} {problem}: {fix}.") from None
        if text is None:
            raise SettingError(f"{name} was not written by `ninja-env train`: give one that was.")
        return cls(RunRecord.from_json(text, Path(path)), tensors)

    def tensor(self, name: str, *shape: int) -> NDArray[np.float32]:
        """Return a parameter, after checking its shape, its type and that its values are finite."""
        found = self.tensors.get(name)
        if found is None or found.shape != shape or found.dtype != np.float32:
            problem = "is missing" if found is None else f"is {found.dtype} {found.shape}"
            raise SettingError(f"{name} {problem}, and should be float32 {shape}")
        if not np.isfinite(found).all():
            raise SettingError(f"{name} has values that are not finite")
        return found
