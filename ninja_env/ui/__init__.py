"""The window and its drawing, shared by every game. Importing this loads pygame."""

import ninja_env.ui.pygame_check
from ninja_env.ui.art.sprites import check_sprite
from ninja_env.ui.art.theme import Tone
from ninja_env.ui.data.inputs import (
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
from ninja_env.ui.data.journal import Journal, Line
from ninja_env.ui.data.overlay import (
    AgentView,
    Banner,
    KeyHint,
    Look,
    Menu,
    MenuItem,
    Overlay,
    Playback,
    PolicyReadout,
)
from ninja_env.ui.data.screen_layout import BASE_SIZE, arrange
from ninja_env.ui.data.sight import Sight, limit_sight
from ninja_env.ui.panel import Panel
from ninja_env.ui.remote import SCRIPT, STYLE, Message, RemotePanel
from ninja_env.ui.screen import Screen
from ninja_env.ui.sound import audio
from ninja_env.ui.window import DisplayPanel

__all__ = ["DisplayPanel"]
