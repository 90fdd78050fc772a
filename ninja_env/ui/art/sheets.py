"""The reader of the text files that hold the sprites and the font."""

from __future__ import annotations

from importlib import resources


def read_sheet(filename: str) -> dict[str, tuple[str, ...]]:
    """The rows of each picture in a sheet, by name.

    A sheet is a paragraph of explanation, then bands: a line of names above pictures drawn side
    by side.
    """
    text = resources.files("ninja_env.ui.art").joinpath(filename).read_text(encoding="utf-8")
    pictures = {}
    for band in text.split("\n\n")[1:]:
        lines = [line.split() for line in band.splitlines()]
        for name, *rows in zip(*lines, strict=True):
            pictures[name] = tuple(rows)
    return pictures
