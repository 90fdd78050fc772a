"""Animated GIFs."""

from __future__ import annotations

import os
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ninja_env.engine.checks import SettingError, whole_number
from ninja_env.files import atomic_write

# Browsers slow down anything quicker than this.
_SHORTEST_FRAME_MS = 20
_LONGEST_FRAME_MS = 60_000
# One of a GIF's 256 colours is kept to mean "unchanged", which is what keeps the file small.
_COLOURS = 255


def save_gif(
    frames: Iterable[NDArray[np.uint8]],
    path: str | os.PathLike[str],
    *,
    frame_ms: int = 150,
    last_frame_ms: int = 2500,
) -> None:
    """Write RGB frames of one shape as a looping GIF that rests on the last one."""
    frame_ms = whole_number("frame_ms", frame_ms, _SHORTEST_FRAME_MS, _LONGEST_FRAME_MS)
    last_frame_ms = whole_number(
        "last_frame_ms", last_frame_ms, _SHORTEST_FRAME_MS, _LONGEST_FRAME_MS
    )
    # Opening first reports a bad path before a long episode is played.
    with atomic_write(path) as file:
        images = [_paletted(frame) for frame in frames]
        if len({image.size for image in images}) != 1:
            raise SettingError("A GIF needs at least one frame, and all of one size.")
        images[0].save(
            file,
            "GIF",
            save_all=True,
            append_images=images[1:],
            duration=[frame_ms] * (len(images) - 1) + [max(frame_ms, last_frame_ms)],
            loop=0,
            optimize=True,
        )


def _paletted(frame: NDArray[np.uint8]) -> Image.Image:
    frame = np.asarray(frame)
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
        raise SettingError(
            f"A frame is {frame.dtype} of shape {frame.shape}: use uint8 of shape "
            '(height, width, 3), as render_mode="rgb_array" gives.'
        )
    return Image.fromarray(frame).quantize(_COLOURS, Image.Quantize.MAXCOVERAGE)
