"""Optional dependencies."""

from __future__ import annotations

import platform
from importlib.util import find_spec

from ninja_env import SettingError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard"),
    "ray": ("ray",),
    "data": ("minari", "h5py"),
    "openenv": ("openenv",),
    "inspect": ("inspect_ai",),
}


def require_extra(extra: str) -> None:
    """Raise an error that says how to install an extra, if it is missing."""
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise SettingError(
                f"This needs {module}, which is in the [{extra}] extra. {_fix(extra)}"
            )


def _fix(extra: str) -> str:
    is_intel_mac = (platform.system(), platform.machine()) == ("Darwin", "x86_64")
    if extra == "train" and is_intel_mac and find_spec("torch") is None:
        return (
            "pip has no recent torch for an Intel Mac, so use another machine for this. "
            "On Apple silicon, use an arm64 Python."
        )
    return f'In the ninja-env folder, run: pip install ".[{extra}]"'
