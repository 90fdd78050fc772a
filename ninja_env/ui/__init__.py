"""The window and its drawing, shared by every game. Importing this loads pygame."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from ninja_env.ui.inputs import FocusChanged, Input, KeyPressed, KeyReleased
from ninja_env.ui.journal import Journal
from ninja_env.ui.overlay import Banner, KeyHint, Opinion, Overlay, Playback, Tone
from ninja_env.ui.panel import DisplayPanel
from ninja_env.ui.screen import Screen

__all__ = [
    "Banner",
    "DisplayPanel",
    "FocusChanged",
    "Input",
    "Journal",
    "KeyHint",
    "KeyPressed",
    "KeyReleased",
    "Opinion",
    "Overlay",
    "Playback",
    "Screen",
    "Tone",
]
