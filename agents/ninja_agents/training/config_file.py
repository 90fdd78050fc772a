"""Training options from a TOML file."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path
from typing import Any

from ninja_agents.trained import PRETRAINED
from ninja_agents.training.config import CONFIG_VERSION, MAX_CONFIG_BYTES, TrainConfig
from ninja_env import SettingError
from ninja_env.files import decode_text, read_limited, require_version

_MAX_DEPTH = 8
_PATH_KEYS = ("level", "level_set", "init")


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read the options in a TOML file, and check that they make a valid configuration."""
    text = decode_text(read_limited(path, MAX_CONFIG_BYTES, "a TOML configuration"), path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingError(f"{os.fspath(path)} is not valid TOML: {error}.") from None
    table = _as_meant(table, Path(path))
    require_version(table.pop("version", CONFIG_VERSION), CONFIG_VERSION, path)
    if not table:
        raise SettingError(f"{os.fspath(path)} sets nothing: add a line such as steps = 1000000.")
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in values:
            raise SettingError(f"{os.fspath(path)} sets {name} twice: keep one.")
        values[name] = value
    try:
        TrainConfig.from_mapping(values)
    except SettingError as error:
        raise SettingError(f"{os.fspath(path)}: {error}") from None
    return values


def _as_meant(value: Any, file: Path, keys: tuple[str, ...] = ()) -> Any:
    """Read a value, and all within it, as its writer meant it. ``keys`` lead to it."""
    if len(keys) > _MAX_DEPTH:
        raise SettingError(
            f"{file} nests {keys[0]} more than {_MAX_DEPTH} deep: no option needs that, so "
            "remove it."
        )
    if isinstance(value, dict):
        return {key: _as_meant(each, file, (*keys, key)) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_meant(each, file, (*keys, keys[-1])) for each in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)  # TOML reads 2e6 as a float, but it is a natural way to write a count.
    if value == "none":
        return None  # TOML has no null.
    if isinstance(value, str) and keys[-1] in _PATH_KEYS and value not in ("", PRETRAINED):
        # A path from the working folder comes first, since those have always worked.
        beside = file.parent / value
        return str(beside) if os.path.lexists(beside) and not os.path.lexists(value) else value
    return value
