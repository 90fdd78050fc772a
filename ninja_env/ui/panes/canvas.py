"""Drawing tools for the panes. A pane is drawn small and enlarged, to match the sprites."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import pygame

from ninja_env.ui.art import font, theme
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
    """A pane's surface before it is enlarged, with its mouse spots."""

    def __init__(self, width: int, height: int) -> None:
        super().__init__((width, height), depth=32)
        self.spots: list[Spot] = []


@dataclass
class Picture:
    """A picture that is being drawn, with its mouse spots listed from bottom to top."""

    surface: pygame.Surface
    layout: ScreenLayout
    spots: list[Spot] = field(default_factory=list)

    @contextmanager
    def pane(
        self, area: pygame.Rect, border: theme.Colour = theme.BORDER, scale: int | None = None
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

    def box(self, width: int, height: int) -> pygame.Rect:
        """Return the screen rectangle for a pane whose size is given in pane pixels."""
        return pygame.Rect(0, 0, width * self.layout.scale, height * self.layout.scale)

    def dim(self, area: pygame.Rect) -> None:
        """Darken what lies behind a pane."""
        self.surface.fill(theme.DIMMED, area, special_flags=pygame.BLEND_RGB_MULT)

    def spot_at(self, pixel: tuple[int, int]) -> Spot | None:
        return next((spot for spot in self.spots[::-1] if spot.area.collidepoint(pixel)), None)


def draw_rule(canvas: pygame.Surface, y: int) -> None:
    """A line across a pane."""
    canvas.fill(theme.BORDER, (PADDING, y, canvas.width - 2 * PADDING, 1))


def draw_heading(canvas: pygame.Surface, text: str, colour: theme.Colour, top: int) -> None:
    """A centred title, twice as large as other text if it fits."""
    title = font.render(text, colour)
    if 2 * title.width <= canvas.width - 8 * PADDING:
        title = pygame.transform.scale_by(title, 2)
    canvas.blit(title, title.get_rect(midtop=(canvas.width // 2, top)))


def _row_width(hints: list[KeyHint]) -> int:
    around = 2 * _KEYCAP_PADDING + _KEYCAP_GAP + _HINT_GAP
    return sum(font.width(key) + font.width(effect) + around for key, effect in hints) - _HINT_GAP


def draw_hint(canvas: pygame.Surface, hint: KeyHint, x: int, y: int) -> None:
    """Draw a keycap, and beside it what the key does."""
    cap = pygame.Rect(x, y, font.width(hint.key) + 2 * _KEYCAP_PADDING, KEYCAP_HEIGHT - 1)
    pygame.draw.rect(canvas, theme.BACKDROP, cap.move(0, 1), border_radius=2)
    pygame.draw.rect(canvas, theme.BORDER, cap, border_radius=2)
    font.write(canvas, hint.key, theme.TEXT, topleft=(x + _KEYCAP_PADDING, y + 2))
    font.write(canvas, hint.effect, theme.MUTED, topleft=(cap.right + _KEYCAP_GAP, y + 2))


def hint_rows(hints: tuple[KeyHint, ...], room: int) -> list[list[KeyHint]]:
    """Split hints into rows that are at most ``room`` pixels wide."""
    rows: list[list[KeyHint]] = []
    for hint in hints:
        if rows and _row_width([*rows[-1], hint]) <= room:
            rows[-1].append(hint)
        else:
            rows.append([hint])
    return rows


def draw_hint_rows(
    canvas: pygame.Surface, rows: list[list[KeyHint]], top: int, *, centred: bool = False
) -> None:
    """Draw the rows that `hint_rows` returned."""
    for index, row in enumerate(rows):
        x = (canvas.width - _row_width(row)) // 2 if centred else PADDING
        for hint in row:
            draw_hint(canvas, hint, x, top + index * HINT_ROW)
            x += _row_width([hint]) + _HINT_GAP
