"""What decides a picture and what a mouse means in it, wherever that picture is shown."""

from __future__ import annotations

import math
import time

import pygame

from ninja_env.engine import Game
from ninja_env.ui.data.inputs import Clicked, Input, Pointed, Row
from ninja_env.ui.data.journal import Journal
from ninja_env.ui.data.overlay import Overlay
from ninja_env.ui.data.screen_layout import arrange
from ninja_env.ui.screen import Screen


class Panel:
    """A game, its log, an overlay and the mouse. A subclass shows their picture somewhere.

    Attributes:
        journal: The log that it shows. The caller must record each step in it.
        closed: Whether the user or the program has closed it. It then draws nothing more.
    """

    _frame_s = 1 / 60

    def __init__(self) -> None:
        self.journal = Journal()
        self.closed = False
        self._screen = Screen()
        self._overlay = Overlay()
        self._game: Game | None = None
        self._inputs: list[Input] = []
        self._stale = False
        self._next_frame_at = math.inf

    def show(self, game: Game, title: str = "") -> None:
        """Draw the game as it is now, under its own title unless another is given."""
        self._game, self._screen.title = game, title
        self._screen.animator.watch(game, time.monotonic(), self._overlay.look)
        self._stale = True

    def say(self, text: str) -> None:
        """Add a line to the log that is no event of the game."""
        self.journal.note(text)
        self._stale = True

    def echo(self, text: str) -> None:
        """Print a line, if the player has a terminal."""

    def sound(self, game: Game) -> None:
        """Play the sounds of the last step, if the player can hear them."""

    def set_overlay(self, overlay: Overlay) -> None:
        """Set the overlay that the next picture has."""
        self._stale |= overlay != self._overlay
        self._overlay = overlay

    def close(self) -> None:
        self.closed = True

    def _point_at(self, mouse: tuple[int, int] | None) -> None:
        self._stale |= mouse != self._screen.mouse
        self._screen.mouse = mouse
        if mouse is not None and isinstance(target := self._screen.target_at(mouse), Row):
            self._inputs.append(Pointed(target))

    def _click_at(self, mouse: tuple[int, int]) -> None:
        if (target := self._screen.target_at(mouse)) is not None:
            self._inputs.append(Clicked(target))

    def _draw(self, surface: pygame.Surface, game: Game) -> str:
        """Draw the picture, and return a title for what shows it."""
        screen, overlay, now = self._screen, self._overlay, time.monotonic()
        self._stale = False
        screen.draw(surface, arrange(surface.size), game, self.journal.lines, overlay, now)
        # A slightly late frame does not delay the next one.
        on_time = 0 <= now - self._next_frame_at < self._frame_s
        following = (self._next_frame_at if on_time else now) + self._frame_s
        self._next_frame_at = following if screen.animator.is_moving(now) else math.inf

        if overlay.menu is not None and overlay.bare:
            return overlay.menu.title
        over = overlay.menu or overlay.banner
        news = "Help" if overlay.help is not None else over.title if over else ""
        seed = "" if overlay.counters else f"seed {game.seed}"
        return " - ".join(filter(None, (screen.title or game.title, seed, news)))
