"""Optional dependencies."""

from __future__ import annotations

from importlib.util import find_spec

from ninja_env import SettingError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "psutil"),
    "ray": ("ray",),
    "data": ("minari", "h5py"),
}


def require_extra(extra: str) -> None:
    """Raise an error that says how to install an extra, if it is missing."""
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise SettingError(
                f"This needs {module}, which is in the [{extra}] extra. "
                f'In the ninja-env folder, run: pip install ".[{extra}]"'
            )
