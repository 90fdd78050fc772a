"""The window's loop, and what it asks of whoever is in charge of the game."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import gymnasium as gym

from ninja_env.episodes.unwrapping import ninja_env_of
from ninja_env.ui import Input, KeyHint, Overlay

Keeper: TypeAlias = Callable[[int, Sequence[int]], None]
"""Is given the seed and the actions of each episode that was played."""

PAUSE_KEYS = ("p", "space")
QUIT = KeyHint("Esc", "quit")


class Driver(ABC):
    """Sets the pace of a ``render_mode="human"`` env, and answers its window's keys.

    ``now`` gives the time in seconds.
    """

    def __init__(
        self, env: gym.Env[Any, Any], now: Callable[[], float], keep: Keeper | None
    ) -> None:
        self._env = ninja_env_of(env)
        self._game = self._env.game
        self._now = now
        self._keep = keep
        self._panel = self._env.renderer.panel
        self._panel.paints_at_once = False
        self._env.renderer.fps = None

    def run(self) -> None:
        """Go on until the window closes."""
        driver = self
        try:
            while not self._panel.closed:
                self._panel.set_overlay(driver.overlay())
                for happening in self._panel.wait(driver.time_left()):
                    driver = driver.handle(happening)
                driver.advance()
        finally:
            driver.finish()

    @abstractmethod
    def handle(self, happening: Input) -> Driver:
        """React to one input, and return who is in charge from now on."""

    @abstractmethod
    def advance(self) -> None:
        """Take a step, if one is due."""

    @abstractmethod
    def time_left(self) -> float:
        """The seconds until a step is due; infinite if only an input can bring one."""

    @abstractmethod
    def overlay(self) -> Overlay:
        """What belongs on the screen now, besides the game."""

    @abstractmethod
    def finish(self) -> None:
        """Hand the episode so far to the keeper."""
