"""The strip along the top: the game's title and its aim."""

from __future__ import annotations

from ninja_env.engine import Game
from ninja_env.ui import font, theme
from ninja_env.ui.panes import PADDING, Picture

_TEXT_TOP = 4
_GAP = 10


def draw_header(picture: Picture, game: Game) -> None:
    """Fill the layout's header."""
    with picture.pane(picture.layout.header) as canvas:
        title = font.write(canvas, game.title, theme.ACCENT, topleft=(PADDING, _TEXT_TOP))
        left, right = title.right + _GAP, canvas.width - PADDING
        font.write(
            canvas, font.shorten(game.aim, right - left), theme.MUTED, topleft=(left, _TEXT_TOP)
        )
