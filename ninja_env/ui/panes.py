"""What the panes have in common. Each is drawn small and enlarged, so it matches the sprites."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import pygame

from ninja_env.ui import font, theme
from ninja_env.ui.overlay import KeyHint

PADDING = 6
KEYCAP_HEIGHT = 12

_KEYCAP_PADDING = 3
_KEYCAP_GAP = 4


@contextmanager
def pane(
    surface: pygame.Surface, area: pygame.Rect, scale: int, border: theme.Colour = theme.BORDER
) -> Iterator[pygame.Surface]:
    """Lend a framed canvas, then show it in ``area`` at ``scale`` times its size."""
    canvas = pygame.Surface((area.width // scale, area.height // scale), depth=32)
    canvas.fill(theme.PANE)
    yield canvas
    pygame.draw.rect(canvas, border, canvas.get_rect(), 1)
    surface.blit(pygame.transform.scale_by(canvas, scale), area)


def hint_width(hint: KeyHint) -> int:
    """The room that `draw_hint` takes."""
    return font.width(hint.key) + 2 * _KEYCAP_PADDING + _KEYCAP_GAP + font.width(hint.effect)


def draw_hint(canvas: pygame.Surface, hint: KeyHint, x: int, y: int) -> None:
    """Draw a keycap, and beside it what the key does."""
    cap = pygame.Rect(x, y, font.width(hint.key) + 2 * _KEYCAP_PADDING, KEYCAP_HEIGHT - 1)
    pygame.draw.rect(canvas, theme.BACKDROP, cap.move(0, 1), border_radius=2)
    pygame.draw.rect(canvas, theme.BORDER, cap, border_radius=2)
    font.write(canvas, hint.key, theme.TEXT, topleft=(x + _KEYCAP_PADDING, y + 2))
    font.write(canvas, hint.effect, theme.MUTED, topleft=(cap.right + _KEYCAP_GAP, y + 2))


def hint_rows(hints: tuple[KeyHint, ...], room: int, gap: int) -> list[list[KeyHint]]:
    """Fill rows of ``room`` pixels with hints that are ``gap`` apart."""
    rows: list[list[KeyHint]] = []
    for hint in hints:
        if rows and sum(hint_width(other) + gap for other in rows[-1]) + hint_width(hint) <= room:
            rows[-1].append(hint)
        else:
            rows.append([hint])
    return rows
