"""The weights file: a safetensors file whose header describes the network and the env.

Opening one cannot run code.
"""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from ninja_agents.trained.network import PLAIN, Network
from ninja_env.engine import SettingError
from ninja_env.files import read_limited, require_version, write_bytes

WEIGHTS_VERSION = 2
MAX_WEIGHTS_BYTES = 500_000_000
LAST_WEIGHTS = "policy.safetensors"
"""The name of a run's latest weights."""
_HEADER_KEY = "ninja-env"
_HEADER_SIZE = struct.Struct("<Q")


@dataclass(frozen=True)
class _Header:
    """The JSON object that a file's metadata holds."""

    version: int
    id: str
    settings: Mapping[str, Any]
    network: Network
    training: Mapping[str, Any]


@dataclass(frozen=True)
class Weights:
    """A policy's parameters, and what is known about them.

    Attributes:
        env_id: The id that it was trained on.
        settings: All the keywords of the env that it was trained on.
        tensors: The parameters, under Stable-Baselines3's names.
        training: How it was made: the run's ``config`` and ``versions``, the ``steps`` taken, and
            whether it was ``kept_as`` the best or the last.
    """

    env_id: str
    settings: Mapping[str, Any]
    network: Network
    tensors: Mapping[str, NDArray[Any]]
    training: Mapping[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file atomically."""
        header = asdict(
            _Header(WEIGHTS_VERSION, self.env_id, self.settings, self.network, self.training)
        )
        if self.network.kind == PLAIN and not self.network.layout.hide:
            header["version"] = 1  # It has only these, and more releases can read it.
            del header["network"]["kind"], header["network"]["layout"]["hide"]
        raw = safetensors.numpy.save(dict(self.tensors), {_HEADER_KEY: json.dumps(header)})
        write_bytes(path, raw)

    @classmethod
    def load(cls, path: str | os.PathLike[str], limit_bytes: int = MAX_WEIGHTS_BYTES) -> Weights:
        """Read a file, with a clear error for one that is damaged or is not ours."""
        import msgspec

        raw = read_limited(path, limit_bytes, "an agent's weights")
        name = os.fspath(path)
        try:
            tensors = safetensors.numpy.load(raw)
            (size,) = _HEADER_SIZE.unpack_from(raw)
            metadata = json.loads(raw[_HEADER_SIZE.size : _HEADER_SIZE.size + size])
            text = (metadata.get("__metadata__") or {}).get(_HEADER_KEY)
        except (SafetensorError, ValueError, KeyError, TypeError, AttributeError):
            raise SettingError(
                f"{name} is cut short, or is not a safetensors file: copy it again, or give the "
                "policy.safetensors of a run."
            ) from None
        if text is None:
            raise SettingError(f"{name} was not written by `ninja-env train`: give one that was.")
        try:
            header = json.loads(text)
            version = header["version"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise SettingError(f"{name} has a damaged header: copy it again.") from None
        require_version(version, WEIGHTS_VERSION, path)
        try:
            checked = msgspec.convert(header, _Header)
        except msgspec.ValidationError as error:
            raise SettingError(f"{name} has a damaged header ({error}): copy it again.") from None
        return cls(checked.id, checked.settings, checked.network, tensors, checked.training)

    def tensor(self, name: str, *shape: int) -> NDArray[np.float32]:
        """Return a parameter, after checking its shape, its type and that its values are finite."""
        found = self.tensors.get(name)
        if found is None or found.shape != shape or found.dtype != np.float32:
            problem = "is missing" if found is None else f"is {found.dtype} {found.shape}"
            raise SettingError(f"{name} {problem}, and should be float32 {shape}")
        if not np.isfinite(found).all():
            raise SettingError(f"{name} has values that are not finite")
        return found
