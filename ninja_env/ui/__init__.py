"""The window and its drawing, shared by every game. Importing this loads pygame."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from ninja_env.ui.inputs import (
    Clicked,
    FocusChanged,
    Input,
    KeyPressed,
    KeyReleased,
    Pocket,
    Pointed,
    Row,
    Scrolled,
)
from ninja_env.ui.journal import Journal
from ninja_env.ui.overlay import (
    Banner,
    KeyHint,
    Look,
    Menu,
    MenuItem,
    Opinion,
    Overlay,
    Playback,
    Senses,
    Tone,
)
from ninja_env.ui.panel import DisplayPanel
from ninja_env.ui.screen import Screen

__all__ = [
    "Banner",
    "Clicked",
    "DisplayPanel",
    "FocusChanged",
    "Input",
    "Journal",
    "KeyHint",
    "KeyPressed",
    "KeyReleased",
    "Look",
    "Menu",
    "MenuItem",
    "Opinion",
    "Overlay",
    "Playback",
    "Pocket",
    "Pointed",
    "Row",
    "Screen",
    "Scrolled",
    "Senses",
    "Tone",
]
