"""The render modes."""

from __future__ import annotations

from typing import Any

from ninja_env.engine.game import Game

RENDER_MODES = ("human", "rgb_array", "ansi")


class Renderer:
    def __init__(self, mode: str, fps: int) -> None:
        self.mode = mode

    def render(self, game: Game) -> Any:
        return game.dungeon.to_text()

    def close(self) -> None:
        pass
