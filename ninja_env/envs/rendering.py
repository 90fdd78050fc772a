"""The render modes. Only the two that draw load pygame, and only when first used."""

from __future__ import annotations

import functools
import time
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import Game, SettingError

if TYPE_CHECKING:
    from ninja_env.ui import DisplayPanel, Panel, Screen

RENDER_MODES = ("human", "rgb_array", "ansi")


class Renderer:
    """Shows one env's game in one of `RENDER_MODES`. It never changes the game.

    Attributes:
        fps: How many steps a second its own window shows. ``None`` leaves the pace, and the
            window's keys, to whoever steps the env.
    """

    def __init__(self, mode: str, fps: float | None, title: str) -> None:
        self.mode = mode
        self.fps = fps
        self._title = title
        self._panel: DisplayPanel | None = None
        self._borrowed: Panel | None = None
        self._shown: tuple[object, int] | None = None
        self._next_frame_at = 0.0

    @property
    def panel(self) -> DisplayPanel:
        """The window of ``"human"`` mode."""
        if self.mode != "human":
            raise SettingError(
                f'render_mode={self.mode} has no window: make the env with render_mode="human".'
            )
        if self._panel is None:
            from ninja_env.ui import DisplayPanel

            self._panel = DisplayPanel()
        return self._panel

    def borrow(self, panel: Panel) -> None:
        """Show the game on someone else's panel, and leave the pace and the keys to them."""
        self._borrowed = panel

    def render(self, game: Game) -> str | NDArray[np.uint8] | None:
        """Return the game as text or as a frame, or show it in the window."""
        if self.mode == "ansi":
            return f"{game.dungeon.known_text()}\n{_status_line(game)}\n"
        if self.mode == "rgb_array":
            return self._screen.frame(game)
        self._show(game)
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._panel is not None:
            self._panel.close()
        self._panel = self._borrowed = None

    @functools.cached_property
    def _screen(self) -> Screen:
        from ninja_env.ui import Screen

        return Screen(self._title)

    def _show(self, game: Game) -> None:
        from ninja_env.ui import KeyPressed

        panel = self._borrowed or self.panel
        for line in panel.journal.record(game):
            panel.echo(line.text)
        panel.show(game, self._title)
        if self.fps is None or self._borrowed:
            return
        # A loop that calls render() after each step() must not run at half speed.
        moment = (game.dungeon, game.steps)
        if moment != self._shown:
            self._shown = moment
            self._next_frame_at = max(self._next_frame_at + 1 / self.fps, time.monotonic())
        while not panel.closed:
            if KeyPressed("escape") in self.panel.wait(self._next_frame_at - time.monotonic()):
                panel.close()
            if time.monotonic() >= self._next_frame_at:
                break


def _status_line(game: Game) -> str:
    player, status = game.dungeon.player, game.status()
    timer = "" if status.countdown_ms is None else f"time {status.countdown_ms / 1000:.1f}  "
    score = "" if status.score is None else f"score {status.score}  "
    ending = f"  {game.ending()['outcome']}" if game.over else ""
    return (
        f"health {player.health}/{player.max_health}  attack {player.attack_power}  "
        f"defence {player.defence}  {timer}{score}steps {game.steps}  seed {game.seed}{ending}"
    )
