"""Checks that ``import pygame`` gives pygame-ce, since pygame installs into the same folder."""

import importlib.util
import os

from ninja_env.engine import SettingError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

if not (importlib.util.find_spec("pygame") and hasattr(importlib.import_module("pygame"), "IS_CE")):
    raise SettingError(
        "Pictures need pygame-ce, but it is missing or the package pygame has overwritten it. "
        "These two commands mend that:\n"
        "  python -m pip uninstall -y pygame pygame-ce\n"
        "  python -m pip install pygame-ce"
    )
