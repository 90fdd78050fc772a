"""Text in the window's own pixel font, which looks the same on every machine."""

from __future__ import annotations

from functools import lru_cache

import pygame

from ninja_env.ui.art.sheets import paint, read_sheet
from ninja_env.ui.art.theme import Colour

CAP_HEIGHT = 7
LINE_HEIGHT = 10

_GLYPH_HEIGHT = 9
_GLYPHS = {**read_sheet("font.txt"), " ": ("..",) * _GLYPH_HEIGHT}
_WHITE = (255, 255, 255)
_SPARE_FONT_SIZE = 13


@lru_cache(maxsize=2048)
def width(text: str) -> int:
    """Return the width of a line of text, in pixels."""
    return max(0, sum(_glyph(character).width + 1 for character in text) - 1)


@lru_cache(maxsize=512)
def render(text: str, colour: Colour) -> pygame.Surface:
    """Render a line on a transparent background. The result is cached, so do not draw on it."""
    line = pygame.Surface((width(text), _GLYPH_HEIGHT), pygame.SRCALPHA)
    x = 0
    for character in text:
        glyph = _glyph(character)
        line.blit(glyph, (x, 0))
        x += glyph.width + 1
    line.fill(colour, special_flags=pygame.BLEND_RGB_MULT)
    return line


def wrap(text: str, room: int) -> list[str]:
    """Break a text into lines of at most ``room`` pixels, keeping its own line breaks."""
    lines: list[str] = []
    for part in text.splitlines():
        first, *others = part.split() or [""]
        lines.append(shorten(first, room))
        for word in others:
            if width(f"{lines[-1]} {word}") <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(shorten(word, room))
    return lines


def shorten(text: str, room: int) -> str:
    """Cut a text that is wider than ``room``, and end it with dots."""
    if width(text) <= room:
        return text
    while text and width(text + "...") > room:
        text = text[:-1]
    return text + "..."


@lru_cache(maxsize=1024)
def _glyph(character: str) -> pygame.Surface:
    """Return a character of our font, or else of pygame's default font."""
    if character in _GLYPHS:
        return paint(_GLYPHS[character], {"#": _WHITE})
    # The Font is not cached, because any call of pygame.quit() would invalidate it.
    pygame.font.init()
    spare = pygame.font.Font(None, _SPARE_FONT_SIZE)
    if not character.isprintable() or spare.size(character)[0] == 0:
        return _glyph("?")
    picture = spare.render(character, False, _WHITE)
    glyph = pygame.Surface((picture.width, _GLYPH_HEIGHT), pygame.SRCALPHA)
    glyph.blit(picture, (0, CAP_HEIGHT - spare.get_ascent()))
    return glyph
