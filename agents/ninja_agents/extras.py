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
            fix = f'In the ninja-env folder, run: pip install ".[{extra}]"'
            if (module, platform.system(), platform.machine()) == ("torch", "Darwin", "x86_64"):
                fix = (
                    "pip has no recent torch for an Intel Mac, so use another machine for this. "
                    "On Apple silicon, use an arm64 Python."
                )
            raise SettingError(f"This needs {module}, which is in the [{extra}] extra. {fix}")
