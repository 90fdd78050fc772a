"""The window and its drawing, shared by every game. Importing this loads pygame."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from ninja_env.ui.window import DisplayPanel

__all__ = ["DisplayPanel"]
