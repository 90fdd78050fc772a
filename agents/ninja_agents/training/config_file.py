"""Training options from a TOML file."""

from __future__ import annotations

import os
import tomllib
from typing import Any

from ninja_agents.training.config import CONFIG_VERSION, MAX_CONFIG_BYTES, TrainConfig
from ninja_env import SettingError
from ninja_env.files import decode_text, read_limited, require_version


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read the options in a TOML file, and check that they make a valid configuration."""
    text = decode_text(read_limited(path, MAX_CONFIG_BYTES, "a TOML configuration"), path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingError(f"{os.fspath(path)} is not valid TOML: {error}.") from None
    require_version(table.pop("version", CONFIG_VERSION), CONFIG_VERSION, path)
    if not table:
        raise SettingError(f"{os.fspath(path)} sets nothing: add a line such as steps = 1000000.")
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in values:
            raise SettingError(f"{os.fspath(path)} sets {name} twice: keep one.")
        # TOML reads 2e6 as a float, but it is a natural way to write a number of steps.
        values[name] = int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(values.get("settings"), dict):
        # TOML has no null, so the text "none" stands for it.
        given = values["settings"].items()
        values["settings"] = {name: None if value == "none" else value for name, value in given}
    try:
        TrainConfig.from_mapping(values)
    except SettingError as error:
        raise SettingError(f"{os.fspath(path)}: {error}") from None
    return values
