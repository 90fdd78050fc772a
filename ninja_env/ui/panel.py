"""The window."""

from __future__ import annotations

import math
import time
import weakref

import pygame

from ninja_env.engine import Game
from ninja_env.ui import art
from ninja_env.ui.inputs import FocusChanged, Input, KeyPressed, KeyReleased
from ninja_env.ui.journal import Journal
from ninja_env.ui.layout import arrange
from ninja_env.ui.overlay import Overlay
from ninja_env.ui.screen import Screen
from ninja_env.ui.video import start_video

_SMALLEST_WINDOW = (400, 306)
_LARGEST_FIRST_WINDOW = (1400, 1140)
_DESKTOP_SHARE = 0.9
_ICON_SCALE = 4
# pygame.event.wait() is itself a poll, every millisecond, and deaf to Ctrl-C. Napping for half a
# screen refresh costs far less.
_NAP_S = 0.008
_REPAINT_EVENTS = (pygame.WINDOWSIZECHANGED, pygame.WINDOWEXPOSED)

# SDL has one event queue, so whichever panel reads it delivers to all of them.
_open_panels: weakref.WeakSet[DisplayPanel] = weakref.WeakSet()


class DisplayPanel:
    """A resizable window that draws a game and its events, and passes keys on.

    It opens at the first `show`. Several can be open at once.

    Attributes:
        journal: The log that it shows. `show` leaves it to the caller to record in it.
        closed: Whether the user or the program has closed it. It then draws nothing more.
        paints_at_once: Whether `show` paints. A loop that always goes on to `wait` can leave
            it to that, which then paints the game and its overlay together.
    """

    def __init__(self) -> None:
        start_video()
        self.journal = Journal()
        self.closed = False
        self.paints_at_once = True
        self._screen = Screen()
        self._overlay = Overlay()
        self._game: Game | None = None
        self._window: pygame.Window | None = None
        self._inputs: list[Input] = []
        self._stale = False

    def show(self, game: Game) -> None:
        """Draw the game as it is now."""
        self._game = game
        self._stale = True
        if self.paints_at_once:
            self._paint()

    def set_overlay(self, overlay: Overlay) -> None:
        """Show this overlay from the next `show` or `wait` on."""
        self._stale |= overlay != self._overlay
        self._overlay = overlay

    def wait(self, seconds: float = math.inf) -> list[Input]:
        """Sleep until the user does something, at most this long, and return their inputs.

        Meanwhile the window repaints when it must. Closing it ends the wait.
        """
        deadline = time.monotonic() + seconds
        if self._stale:
            self._paint()
        while self._window is not None:
            self._serve_open_panels()
            left = deadline - time.monotonic()
            if self._inputs or left <= 0:
                break
            time.sleep(min(left, _NAP_S))
        inputs, self._inputs = self._inputs, []
        return inputs

    def close(self) -> None:
        """Close this window, and no other."""
        self.closed = True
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
            if panel._stale:
                panel._paint()

    def _receive(self, event: pygame.Event) -> None:
        if event.type in (pygame.WINDOWCLOSE, pygame.QUIT) or _is_ctrl_c(event):
            self.close()
        elif event.type in _REPAINT_EVENTS:
            self._stale = True
        elif event.type == pygame.KEYDOWN:
            self._inputs.append(KeyPressed(pygame.key.name(event.key)))
        elif event.type == pygame.KEYUP:
            self._inputs.append(KeyReleased(pygame.key.name(event.key)))
        elif event.type in (pygame.WINDOWFOCUSGAINED, pygame.WINDOWFOCUSLOST):
            self._inputs.append(FocusChanged(event.type == pygame.WINDOWFOCUSGAINED))

    def _paint(self) -> None:
        game = self._game
        if self.closed or game is None:
            return
        self._stale = False
        if self._window is None or not _is_alive(self._window):
            self._window = _open_window(game)
            _open_panels.add(self)
        window = self._window
        banner = self._overlay.banner
        title = f"{game.title} - seed {game.seed}" + (f" - {banner.title}" if banner else "")
        surface = window.get_surface()
        layout = arrange(surface.size, game.dungeon.width, game.dungeon.height)
        self._screen.draw(surface, layout, game, self.journal.lines, self._overlay)
        window.flip()
        if window.title != title:
            window.title = title


def _open_window(game: Game) -> pygame.Window:
    start_video()
    desktop = pygame.display.get_desktop_sizes()[0]
    width, height = (
        min(int(side * _DESKTOP_SHARE), most)
        for side, most in zip(desktop, _LARGEST_FIRST_WINDOW, strict=True)
    )
    size = arrange((width, height), game.dungeon.width, game.dungeon.height).size
    window = pygame.Window(game.title, size, resizable=True)
    window.minimum_size = _SMALLEST_WINDOW
    icon = art.portrait(type(game.dungeon.player))
    window.set_icon(pygame.transform.scale_by(icon, _ICON_SCALE))
    # An input method would otherwise take letters, or offer accents for a held key.
    pygame.key.stop_text_input()
    return window


def _is_alive(window: pygame.Window) -> bool:
    """Closing another library's env often shuts pygame down, and our windows with it."""
    try:
        return pygame.display.get_init() and window.id != 0
    except pygame.error:
        return False


def _is_ctrl_c(event: pygame.Event) -> bool:
    is_c = event.type == pygame.KEYDOWN and event.key == pygame.K_c
    return is_c and bool(event.mod & pygame.KMOD_CTRL)
