"""The statistics that SB3's ``VecNormalize`` saves beside a model. Opening them can run code."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ninja_agents.trained.policy_agent import shapes_of
from ninja_agents.trained.weights import MAX_WEIGHTS_BYTES
from ninja_env import SettingError
from ninja_env.files import printable, read_limited

# RL Zoo puts them in a folder beside the model.
_PLACES = ("*.pkl", "*/vecnormalize.pkl")
# A pickle begins with the name of its object's class.
_HEAD_BYTES = 200


def read_statistics(model: Path, path: str) -> bytes:
    """Read the file, which is looked for beside the model, and then from the working folder."""
    beside = model.parent / path
    found = beside if beside.exists() else path
    return read_limited(found, MAX_WEIGHTS_BYTES, "the statistics that VecNormalize.save wrote")


def unused_statistics_warning(model: Path) -> str:
    """Return a warning if any statistics lie beside a model, or else nothing."""
    files = [file for place in _PLACES for file in sorted(model.parent.glob(place))]
    for file in sorted(files, key=lambda file: not file.stem.startswith(model.stem)):
        with suppress(OSError), file.open("rb") as opened:
            if b"VecNormalize" in opened.read(_HEAD_BYTES):
                return printable(
                    f"It plays on raw observations, and the VecNormalize statistics in {file} are "
                    f"unused. If it learned with them, write {model}:"
                    f"{file.relative_to(model.parent)}."
                )
    return ""


def normalizer(name: str, raw: bytes, space: Any) -> Callable[[Any], Any]:
    """Return the function that scales a batch of observations, as training did at its end."""
    try:
        statistics = pickle.loads(raw)
        normalize: Callable[[Any], Any] = statistics.normalize_obs
        shapes = shapes_of(statistics.observation_space)
    except Exception as error:  # Unpickling can raise anything.
        raise SettingError(
            f"{name}: the statistics are cut short, or are not from VecNormalize.save "
            f"({type(error).__name__}). Copy them again."
        ) from error
    if shapes != shapes_of(space):
        raise SettingError(
            f"{name}: the statistics are for observations of shape {shapes}, and the model reads "
            f"{shapes_of(space)}. Give those that were saved with it."
        )
    return normalize
