"""One whole picture of a game. Drawing it needs no display."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import Game
from ninja_env.ui import theme
from ninja_env.ui.banner import draw_banner
from ninja_env.ui.journal import Line, step_lines
from ninja_env.ui.layout import Layout, frame_layout
from ninja_env.ui.log_pane import draw_log
from ninja_env.ui.map_view import MapView
from ninja_env.ui.overlay import Overlay
from ninja_env.ui.sidebar import draw_sidebar


class Screen:
    """Draws the map, the sidebar, the log and an overlay. It only reads the game."""

    def __init__(self) -> None:
        self._map = MapView()

    def draw(
        self,
        surface: pygame.Surface,
        layout: Layout,
        game: Game,
        lines: Sequence[Line],
        overlay: Overlay,
    ) -> None:
        """Cover a surface with the picture."""
        surface.fill(theme.BACKDROP)
        self._map.draw(surface, layout, game)
        draw_log(surface, layout, lines)
        draw_sidebar(surface, layout, game, overlay)
        if overlay.banner is not None:
            player_y = layout.map.top + (game.dungeon.player.position.y + 0.5) * layout.cell
            draw_banner(surface, layout, overlay.banner, avoid_y=player_y)

    def frame(
        self, game: Game, lines: Sequence[Line] | None = None, overlay: Overlay | None = None
    ) -> NDArray[np.uint8]:
        """The picture as a new (height, width, 3) array, whose shape the map's size decides.

        Without ``lines`` the log shows the last step, so the frame depends on the game alone.
        """
        layout = frame_layout(game.dungeon.width, game.dungeon.height)
        width, height = (side + side % 2 for side in layout.size)
        surface = pygame.Surface((width, height), depth=32)
        lines = step_lines(game) if lines is None else lines
        self.draw(surface, layout, game, lines, overlay or Overlay())
        pixels = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
        return pixels.reshape(height, width, 3).copy()
