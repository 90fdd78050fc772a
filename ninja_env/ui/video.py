"""SDL's video system, which every window in the process shares."""

from __future__ import annotations

import os

import pygame

from ninja_env.engine import SettingError

_BLIND_DRIVERS = ("dummy", "evdev", "offscreen")
_ALTERNATIVES = (
    "Run this on a desktop or through `ssh -X`. Without a display, use "
    'render_mode="rgb_array" or "ansi", or film an agent with `ninja-env watch AGENT --gif FILE`.'
)


def start_video() -> None:
    """Connect to the display, or raise an error if there is none.

    A working display is never disconnected, because other envs may still be drawing on it.
    """
    ours = not pygame.display.get_init()
    # Otherwise SDL would turn SIGTERM into a request to close the window, and not exit.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    try:
        pygame.display.init()
    except pygame.error as error:
        raise SettingError(f"No display to open a window on ({error}). {_ALTERNATIVES}") from None
    # With no display SDL silently falls back on a driver that shows nothing.
    driver = pygame.display.get_driver()
    if driver in _BLIND_DRIVERS and driver not in os.environ.get("SDL_VIDEODRIVER", "").lower():
        if ours:
            pygame.display.quit()
        raise SettingError(f"No display to open a window on. {_ALTERNATIVES}")
    if driver == "x11":
        # X11 needs no OpenGL to show plain pixels, and loading OpenGL would slow the start.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    if ours:
        pygame.display.set_allow_screensaver(True)
