"""The window, and SDL's video system, which every window in the process shares."""

from __future__ import annotations

import io
import math
import os
import sys
import time
import weakref
from string import ascii_lowercase

import pygame

from ninja_env.engine import Game, SettingError
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.inputs import FocusChanged, Input, KeyPressed, KeyReleased, Scrolled
from ninja_env.ui.data.screen_layout import BASE_SIZE
from ninja_env.ui.panel import Panel
from ninja_env.ui.sound import sounds_of, wave_file

_LARGEST_FIRST_SCALE = 4
_DESKTOP_SHARE = 0.9
_ICON_SCALE = 4
# pygame.event.wait() polls every millisecond and ignores Ctrl-C. Sleeping for half a screen refresh
# between polls uses far less CPU.
_NAP_S = 0.008
# Scancodes follow the USB standard, which numbers these keys in this order on every system.
_US_KEYS = {
    **dict(enumerate(f"{ascii_lowercase}1234567890", pygame.KSCAN_A)),
    **dict(enumerate("-=[]\\#;'`,./", pygame.KSCAN_MINUS)),
}

# SDL has one event queue, so whichever panel reads it delivers to all of them.
_open_panels: weakref.WeakSet[DisplayPanel] = weakref.WeakSet()

_BLIND_DRIVERS = ("dummy", "evdev", "offscreen")
_ALTERNATIVES = (
    "Add --browser to the command, or run it on a desktop. Without a display, you can also use "
    'render_mode="rgb_array" or "ansi", or film an agent with `ninja-env watch AGENT --gif FILE`.'
)


class DisplayPanel(Panel):
    """A resizable window that draws a game and its events, and passes keys on.

    It opens at the first `show`. Several can be open at once.

    Attributes:
        paints_at_once: Whether `show` paints immediately. A loop that always calls `wait` next can
            turn this off, so that the game and its overlay are painted together.
    """

    def __init__(self) -> None:
        start_video()
        super().__init__()
        self.paints_at_once = True
        self._window: pygame.Window | None = None

    def show(self, game: Game, title: str = "") -> None:
        super().show(game, title)
        if self.paints_at_once:
            self._paint()

    def echo(self, text: str) -> None:
        print(text, flush=True)

    def sound(self, game: Game) -> None:
        for name in sounds_of(game) if pygame.mixer.get_init() else ():
            # As a file, a sound is converted to whatever format the device was opened in.
            pygame.mixer.Sound(file=io.BytesIO(wave_file(name))).play()

    def wait(self, seconds: float = math.inf) -> list[Input]:
        """Wait up to ``seconds`` for the user to do something, and return their inputs.

        Meanwhile the window animates, and repaints when it must. Closing it ends the wait.
        """
        deadline = time.monotonic() + seconds
        if self._stale:
            self._paint()
        while self._window is not None:
            self._serve_open_panels()
            now = time.monotonic()
            if self._inputs or now >= deadline:
                break
            time.sleep(max(0.0, min(deadline - now, self._next_frame_at - now, _NAP_S)))
        inputs, self._inputs = self._inputs, []
        return inputs

    def close(self) -> None:
        """Close this window, and no other."""
        super().close()
        _open_panels.discard(self)
        window, self._window = self._window, None
        if window is not None and _is_alive(window):
            window.destroy()
            # Some systems take the window off the screen only when events are next read.
            pygame.event.pump()

    def _serve_open_panels(self) -> None:
        if not pygame.display.get_init():
            self._paint()
        for event in pygame.event.get():
            for panel in list(_open_panels):
                if getattr(event, "window", None) in (None, panel._window):
                    panel._receive(event)
        for panel in list(_open_panels):
            # Skip the paint if an input is waiting, since handling it will change the picture.
            is_due = panel._stale or time.monotonic() >= panel._next_frame_at
            if is_due and not (panel is self and self._inputs):
                panel._paint()

    def _receive(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.WINDOWCLOSE | pygame.QUIT:
                self.close()
            case pygame.WINDOWSIZECHANGED | pygame.WINDOWEXPOSED:
                self._stale = True
            case pygame.KEYDOWN:
                name, place = _names(event)
                if event.mod & pygame.KMOD_CTRL and (name if name.isascii() else place) == "c":
                    self.close()
                    return
                self._inputs.append(KeyPressed(name, place))
                self._point_at(None)  # A tooltip would hide the game from someone who is playing.
            case pygame.KEYUP:
                self._inputs.append(KeyReleased(*_names(event)))
            case pygame.WINDOWFOCUSGAINED | pygame.WINDOWFOCUSLOST:
                self._inputs.append(FocusChanged(event.type == pygame.WINDOWFOCUSGAINED))
            # A window that opens under a resting pointer is told of a motion of zero.
            case pygame.MOUSEMOTION if any(event.rel):
                self._point_at(event.pos)
            case pygame.WINDOWLEAVE:
                self._point_at(None)
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                self._click_at(event.pos)
            case pygame.MOUSEWHEEL if event.y:
                self._inputs.append(Scrolled(event.y))

    def _paint(self) -> None:
        game = self._game
        if self.closed or game is None:
            return
        if self._window is None or not _is_alive(self._window):
            if not pygame.display.get_init():
                _let_go_of_windows()
            self._window = _open_window(game)
            pygame.register_quit(_let_go_of_windows)
            _open_panels.add(self)
        window = self._window
        title = self._draw(window.get_surface(), game)
        window.flip()
        if window.title != title:
            window.title = title


def _names(event: pygame.Event) -> tuple[str, str]:
    """Return a key's name, and the character that a US keyboard has in the same position."""
    # pygame has no name for a character outside ASCII, whose key code is its code point.
    name = pygame.key.name(event.key) or (chr(event.key) if 0 < event.key <= sys.maxunicode else "")
    return name, _US_KEYS.get(getattr(event, "scancode", 0), "")


def _open_window(game: Game) -> pygame.Window:
    start_video()
    width, height = (int(side * _DESKTOP_SHARE) for side in pygame.display.get_desktop_sizes()[0])
    scale = max(1, min(width // BASE_SIZE[0], height // BASE_SIZE[1], _LARGEST_FIRST_SCALE))
    window = pygame.Window(game.title, [side * scale for side in BASE_SIZE], resizable=True)
    window.minimum_size = BASE_SIZE
    icon = art.portrait(type(game.dungeon.player))
    window.set_icon(pygame.transform.scale_by(icon, _ICON_SCALE))
    # Otherwise an input method could capture letters, or offer accents for a held key.
    pygame.key.stop_text_input()
    return window


def _is_alive(window: pygame.Window) -> bool:
    """Whether a window still exists. Closing another library's env often shuts pygame down."""
    try:
        return pygame.display.get_init() and window.id != 0
    except pygame.error:
        return False


def _let_go_of_windows() -> None:
    """Destroy our windows when SDL shuts down, or a stale handle could destroy a new window."""
    for panel in _open_panels:
        if panel._window is not None:
            panel._window.destroy()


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
