"""Pictures that are spelt in letters, as the sprites and the font are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import resources

import pygame

from ninja_env.ui.art.theme import Colour

CLEAR = "."


def read_sheet(filename: str) -> dict[str, tuple[str, ...]]:
    """The rows of each picture in a sheet, by name.

    A sheet is a paragraph of explanation, then bands: a line of names above pictures drawn side
    by side.
    """
    text = resources.files("ninja_env.ui.art").joinpath(filename).read_text(encoding="utf-8")
    bands = ([line.split() for line in band.splitlines()] for band in text.split("\n\n")[1:])
    return {name: tuple(rows) for band in bands for name, *rows in zip(*band, strict=True)}


def paint(rows: Sequence[str], palette: Mapping[str, Colour]) -> pygame.Surface:
    picture = pygame.Surface((len(rows[0]), len(rows)), pygame.SRCALPHA)
    for y, row in enumerate(rows):
        for x, letter in enumerate(row):
            if letter != CLEAR:
                picture.set_at((x, y), palette[letter])
    return picture
