"""Drawing tools for the panes. A pane is drawn small and enlarged, to match the sprites."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import pygame

from ninja_env.ui.art import font, theme
from ninja_env.ui.art.theme import MUTED, TEXT, Colour
from ninja_env.ui.data.inputs import Target
from ninja_env.ui.data.overlay import KeyHint
from ninja_env.ui.data.screen_layout import ScreenLayout

PADDING = 6
KEYCAP_HEIGHT = 12
HINT_ROW = KEYCAP_HEIGHT + 3

_KEYCAP_PADDING = 3
_KEYCAP_GAP = 4
_HINT_GAP = 8


class Tip(NamedTuple):
    """What a tooltip says."""

    title: str
    lines: tuple[str, ...] = ()


class Spot(NamedTuple):
    """An area with a tooltip or a click target. With neither, it only hides the spots below."""

    area: pygame.Rect
    tip: Tip | None = None
    target: Target | None = None


class Canvas(pygame.Surface):
    """A pane's surface before it is enlarged, with its mouse spots.

    Its contents lie between `PADDING` and ``right``. An ``anchor`` is an attribute of
    `pygame.Rect` that places something, such as ``topright=(90, 4)``.
    """

    def __init__(self, width: int, height: int) -> None:
        super().__init__((width, height), depth=32)
        self.right = width - PADDING
        self.spots: list[Spot] = []

    def put(self, picture: pygame.Surface, **anchor: object) -> pygame.Rect:
        return self.blit(picture, picture.get_rect(**anchor))

    def write(self, text: str, colour: Colour = TEXT, **anchor: object) -> pygame.Rect:
        return self.put(font.render(text, colour), **anchor)

    def write_lines(self, lines: list[str], colour: Colour, **anchor: tuple[float, float]) -> None:
        """Draw lines one below another. The anchor places the first."""
        ((name, (x, y)),) = anchor.items()
        for index, line in enumerate(lines):
            self.write(line, colour, **{name: (x, y + index * font.LINE_HEIGHT)})

    def row(self, top: int, height: int = font.LINE_HEIGHT) -> pygame.Rect:
        """Return a strip that is as wide as the contents."""
        return pygame.Rect(PADDING, top, self.right - PADDING, height)

    def rule(self, y: int) -> None:
        self.fill(theme.BORDER, self.row(y, 1))

    def pointer(self, x: int, y: int) -> None:
        """Draw the arrowhead that marks a chosen row."""
        pygame.draw.polygon(self, theme.ACCENT, [(x, y), (x + 3, y + 3), (x, y + 6)])

    def heading(self, text: str, colour: Colour = theme.ACCENT, top: int = PADDING + 2) -> None:
        """Draw a centred title, twice as large as other text if it fits."""
        title = font.render(text, colour)
        if 2 * title.width <= self.width - 8 * PADDING:
            title = pygame.transform.scale_by(title, 2)
        self.put(title, midtop=(self.width // 2, top))

    def hint(self, hint: KeyHint, x: int, y: int) -> None:
        """Draw a keycap, and beside it what the key does."""
        cap = pygame.Rect(x, y, font.width(hint.key) + 2 * _KEYCAP_PADDING, KEYCAP_HEIGHT - 1)
        pygame.draw.rect(self, theme.BACKDROP, cap.move(0, 1), border_radius=2)
        pygame.draw.rect(self, theme.BORDER, cap, border_radius=2)
        self.write(hint.key, topleft=(x + _KEYCAP_PADDING, y + 2))
        self.write(hint.effect, MUTED, topleft=(cap.right + _KEYCAP_GAP, y + 2))

    def hints(self, rows: list[list[KeyHint]], top: int, *, centred: bool = False) -> None:
        """Draw the rows that `hint_rows` returned."""
        for index, row in enumerate(rows):
            x = (self.width - _row_width(row)) // 2 if centred else PADDING
            for hint in row:
                self.hint(hint, x, top + index * HINT_ROW)
                x += _row_width([hint]) + _HINT_GAP


@dataclass
class Picture:
    """A picture that is being drawn, with its mouse spots listed from bottom to top."""

    surface: pygame.Surface
    layout: ScreenLayout
    spots: list[Spot] = field(default_factory=list)

    @contextmanager
    def pane(
        self, area: pygame.Rect, border: Colour = theme.BORDER, scale: int | None = None
    ) -> Iterator[Canvas]:
        """Yield a canvas to draw on, then frame it and copy it enlarged into ``area``."""
        scale = scale or self.layout.scale
        canvas = Canvas(max(0, area.width // scale), max(0, area.height // scale))
        canvas.fill(theme.PANE)
        yield canvas
        pygame.draw.rect(canvas, border, canvas.get_rect(), 1)
        enlarged = pygame.Surface((canvas.width * scale, canvas.height * scale), depth=32)
        self.surface.blit(pygame.transform.scale(canvas, enlarged.size, enlarged), area)
        self.spots.append(Spot(area))
        for spot in canvas.spots:
            box = pygame.Rect([side * scale for side in spot.area]).move(area.topleft)
            self.spots.append(spot._replace(area=box))

    def dialog(self, area: pygame.Rect, border: Colour = MUTED) -> AbstractContextManager[Canvas]:
        """Return a pane with a dark rim, which sets it off from what is behind it."""
        self.surface.fill(theme.BACKDROP, area.inflate([2 * self.layout.scale] * 2))
        return self.pane(area, border)

    def box(self, width: int, height: int, **anchor: tuple[int, int]) -> pygame.Rect:
        """Return the screen rectangle for a pane whose size is given in pane pixels."""
        scale = self.layout.scale
        return pygame.Rect(0, 0, width * scale, height * scale).move_to(**anchor)

    def dim(self, area: pygame.Rect) -> None:
        self.surface.fill(theme.DIMMED, area, special_flags=pygame.BLEND_RGB_MULT)


def hint_rows(hints: Sequence[KeyHint], room: int) -> list[list[KeyHint]]:
    """Split hints into rows that are at most ``room`` pixels wide."""
    rows: list[list[KeyHint]] = []
    for hint in hints:
        if rows and _row_width([*rows[-1], hint]) <= room:
            rows[-1].append(hint)
        else:
            rows.append([hint])
    return rows


def _row_width(hints: list[KeyHint]) -> int:
    around = 2 * _KEYCAP_PADDING + _KEYCAP_GAP + _HINT_GAP
    return sum(font.width(key) + font.width(effect) + around for key, effect in hints) - _HINT_GAP
