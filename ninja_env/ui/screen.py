"""One whole picture of a game. Drawing it needs no display."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import Game
from ninja_env.ui.art import theme
from ninja_env.ui.data.inputs import Target
from ninja_env.ui.data.journal import Line, step_lines
from ninja_env.ui.data.overlay import Overlay
from ninja_env.ui.data.screen_layout import ScreenLayout, frame_layout
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.animation import Animator
from ninja_env.ui.map.map_view import Camera, MapView, aim, cell_size
from ninja_env.ui.map.terrain import Terrain
from ninja_env.ui.panes import commentary, dialogs, legend, messages, sidebar
from ninja_env.ui.panes.canvas import Picture, Spot


class Screen:
    """Draws the map, the panes and an overlay. It only reads the game.

    Attributes:
        title: The name in the header, if it is not the game's own.
        animator: The animations. Call its `Animator.watch` after each step, or nothing moves.
        mouse: The pixel whose tooltip is shown.
        camera: The camera of the latest picture.
    """

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.animator = Animator()
        self.mouse: tuple[int, int] | None = None
        self.camera: Camera | None = None
        self._terrain = Terrain()
        self._spots: list[Spot] = []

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
        picture, sight, player = Picture(surface, layout), Sight(game), game.dungeon.player
        focus, self._spots = self.animator.place(player, now), picture.spots
        surface.fill(theme.BACKDROP)
        stage = layout.whole if overlay.bare else messages.draw_caption(picture, sight.status)
        self.camera = camera = aim(stage, cell_size(layout, stage, sight, overlay), sight, focus)
        MapView(surface, camera, sight, self.animator, now).draw(self._terrain)
        if not overlay.bare:
            if overlay.agent_view is not None:
                commentary.frame_the_observed(picture, camera, overlay.agent_view)
            rim = layout.stage.inflate([2 * layout.scale] * 2)
            pygame.draw.rect(surface, theme.BORDER, rim, layout.scale)
            messages.draw_notices(picture, stage, sight, overlay, camera.square(*focus))
            messages.draw_header(picture, self.title or game.title, game.aim, sight.status)
            if overlay.prompt:
                messages.draw_prompt(picture, overlay.prompt)
            else:
                messages.draw_log(picture, lines)
            sidebar.draw_sidebar(picture, sight, overlay, camera)
        if overlay.help is not None or overlay.menu is not None:
            picture.dim(layout.whole)
            picture.spots.append(Spot(layout.whole))
        if overlay.help is not None:
            dialogs.draw_help(picture, game, overlay.help)
        elif overlay.menu is not None:
            dialogs.draw_menu(picture, overlay.menu)
        elif (banner := overlay.banner or self.animator.banner(now)) is not None:
            if banner.dims:
                picture.dim(stage)
            room = 3 * camera.cell if banner.dims else 2 * stage.height
            dialogs.draw_banner(picture, banner, camera.square(*player.position).inflate(0, room))
        if self.mouse is not None:
            self._explain(picture, camera, sight, self.mouse)

    def target_at(self, mouse: tuple[int, int]) -> Target | None:
        """Return what a click at this position would hit in the latest picture."""
        if (spot := self._spot_at(mouse)) is not None:
            return spot.target
        return None if self.camera is None else self.camera.point_at(mouse)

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

    def _spot_at(self, pixel: tuple[int, int]) -> Spot | None:
        return next((spot for spot in self._spots[::-1] if spot.area.collidepoint(pixel)), None)

    def _explain(self, picture: Picture, camera: Camera, sight: Sight, at: tuple[int, int]) -> None:
        if (spot := self._spot_at(at)) is not None:
            if spot.tip is not None:
                legend.draw_tooltip(picture, spot.tip, at)
        elif (point := camera.point_at(at)) and sight.covers(point):
            outline = camera.square(*point).clip(camera.stage)
            pygame.draw.rect(picture.surface, theme.TEXT, outline, picture.layout.scale)
            legend.draw_tooltip(picture, legend.tip_at(sight.dungeon, point), at)
