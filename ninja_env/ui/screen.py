"""One whole picture of a game. Drawing it needs no display."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import Game
from ninja_env.engine.events import Warned
from ninja_env.ui.art import theme
from ninja_env.ui.art.sprites import TILE
from ninja_env.ui.data.inputs import Target
from ninja_env.ui.data.journal import Line, step_lines
from ninja_env.ui.data.overlay import AgentView, Overlay
from ninja_env.ui.data.screen_layout import ScreenLayout, frame_layout
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.animation import Animator
from ninja_env.ui.map.map_view import Camera, aim, cell_size, draw_map
from ninja_env.ui.map.terrain import Terrain
from ninja_env.ui.panes.canvas import Picture
from ninja_env.ui.panes.dialogs import draw_banner, draw_help, draw_menu
from ninja_env.ui.panes.legend import draw_tooltip, tip_at
from ninja_env.ui.panes.messages import (
    draw_caption,
    draw_header,
    draw_log,
    draw_notices,
    draw_prompt,
)
from ninja_env.ui.panes.sidebar import draw_sidebar


class Screen:
    """Draws the map, the panes and an overlay. It only reads the game.

    Attributes:
        animator: The animations. Call its `Animator.watch` after each step, or nothing moves.
        camera: The camera of the latest picture.
        title: The name in the header, if it is not the game's own.
    """

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.animator = Animator()
        self.camera: Camera | None = None
        self._terrain = Terrain()
        self._picture: Picture | None = None

    def draw(
        self,
        surface: pygame.Surface,
        layout: ScreenLayout,
        game: Game,
        lines: Sequence[Line],
        overlay: Overlay,
        now: float = 0.0,
    ) -> None:
        """Draw the whole picture on a surface, with its animations at time ``now``."""
        self._picture = picture = Picture(surface, layout)
        focus = self.animator.place(game.dungeon.player, now)
        dungeon, sight, status = game.dungeon, Sight(game), game.status()
        surface.fill(theme.BACKDROP)
        if overlay.bare:
            stage, cell = layout.whole, TILE * (layout.scale + 2)
        else:
            stage = draw_caption(picture, status.caption)
            cell = cell_size(layout, stage, dungeon, sight, overlay.look.zoom)
        self.camera = camera = aim(stage, cell, dungeon, sight, focus)
        draw_map(surface, camera, self._terrain, game, sight, self.animator, now)
        if not overlay.bare:
            if overlay.agent_view is not None:
                _frame_the_observed(picture, camera, overlay.agent_view)
            pygame.draw.rect(
                surface,
                theme.BORDER,
                layout.stage.inflate(2 * layout.scale, 2 * layout.scale),
                layout.scale,
            )
            if not overlay.keys or overlay.playback is not None or sight.window:
                status.hint = ""  # Hints are for a player, and may tell of what is out of view.
            warnings = [each.log_line() for each in sight.events() if isinstance(each, Warned)]
            draw_notices(picture, stage, status, " ".join(warnings), camera.square(*focus))
            draw_header(picture, self.title or game.title, game.aim, status)
            draw_log(picture, lines)
            if overlay.prompt:
                draw_prompt(picture, overlay.prompt)
            draw_sidebar(picture, game, status, overlay, camera, sight)
        if overlay.help is not None:
            draw_help(picture, game, overlay.help)
        elif overlay.menu is not None:
            draw_menu(picture, overlay.menu)
        elif (banner := overlay.banner or self.animator.banner(now)) is not None:
            if banner.dims:
                picture.dim(stage)
            clearance = 3 * cell if banner.dims else 2 * stage.height
            around = camera.square(*game.dungeon.player.position).inflate(0, clearance)
            draw_banner(picture, banner, avoid=(around.top, around.bottom))

    def forget_picture(self) -> None:
        """Let go of the latest picture's memory."""
        self._picture = None

    def explain(self, game: Game, mouse: tuple[int, int]) -> None:
        """Add a tooltip to the latest picture, if the mouse is over something."""
        picture, camera = self._picture, self.camera
        if picture is None or camera is None:
            return
        if (spot := picture.spot_at(mouse)) is not None:
            if spot.tip is not None:
                draw_tooltip(picture, spot.tip, mouse)
        elif (point := camera.point_at(mouse)) and Sight(game).covers(point):
            outline = camera.square(*point).clip(camera.stage)
            pygame.draw.rect(picture.surface, theme.TEXT, outline, picture.layout.scale)
            draw_tooltip(picture, tip_at(game.dungeon, point), mouse)

    def target_at(self, mouse: tuple[int, int]) -> Target | None:
        """Return what a click at this position would hit in the latest picture."""
        if self._picture is None or self.camera is None:
            return None
        spot = self._picture.spot_at(mouse)
        return self.camera.point_at(mouse) if spot is None else spot.target

    def frame(
        self,
        game: Game,
        lines: Sequence[Line] | None = None,
        overlay: Overlay | None = None,
        now: float = 0.0,
    ) -> NDArray[np.uint8]:
        """The picture as a new (height, width, 3) array, of one shape for every game.

        Without ``lines`` the log shows the last step, so the frame depends on the game alone.
        """
        layout = frame_layout()
        surface = pygame.Surface(layout.whole.size, depth=32)
        lines = step_lines(game) if lines is None else lines
        self.draw(surface, layout, game, lines, overlay or Overlay(), now)
        pixels = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
        return pixels.reshape(surface.height, surface.width, 3).copy()


def _frame_the_observed(picture: Picture, camera: Camera, agent_view: AgentView) -> None:
    left, top, width, height = agent_view.window
    window = camera.square(left, top).union(camera.square(left + width - 1, top + height - 1))
    inside = window.clip(camera.stage).clip(picture.layout.whole)
    kept = picture.surface.subsurface(inside).copy() if inside else None
    picture.dim(camera.stage)
    if kept is not None:
        picture.surface.blit(kept, inside)
        pygame.draw.rect(picture.surface, theme.ACCENT, inside, picture.layout.scale)
