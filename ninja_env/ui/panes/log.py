"""The pane with the last few lines of the log."""

from __future__ import annotations

from collections.abc import Sequence

from ninja_env.ui.art import font, theme
from ninja_env.ui.data.journal import Line
from ninja_env.ui.panes.canvas import PADDING, Picture

_TOP = 3
_INDENT = 6


def draw_log(picture: Picture, lines: Sequence[Line]) -> None:
    """Show the latest lines that fit. Those of the newest step are marked, and older ones fade."""
    with picture.pane(picture.layout.log) as canvas:
        count = (canvas.height - _TOP) // font.LINE_HEIGHT
        room = canvas.width - 2 * PADDING - _INDENT
        rows = [
            (line, part, text)
            for line in list(lines)[-count:]
            for part, text in enumerate(font.wrap(line.text, room))
        ]
        for index, (line, part, text) in enumerate(rows[-count:]):
            y = _TOP + index * font.LINE_HEIGHT
            newest = line.step == lines[-1].step
            colour = theme.TONES[line.tone] if newest else theme.MUTED
            if newest and part == 0:
                canvas.fill(colour, (PADDING, y + 3, 2, 2))
            font.write(canvas, text, colour, topleft=(PADDING + _INDENT, y))


def draw_prompt(picture: Picture, text: str) -> None:
    """Show a message in the log's place."""
    with picture.pane(picture.layout.log, theme.ACCENT) as canvas:
        lines = font.wrap_lines(text, canvas.width - 2 * PADDING)
        top = (canvas.height - len(lines) * font.LINE_HEIGHT) // 2 + 1
        for index, line in enumerate(lines):
            place = (canvas.width // 2, top + index * font.LINE_HEIGHT)
            font.write(canvas, line, theme.ACCENT, midtop=place)
