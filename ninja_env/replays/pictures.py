"""Picture files, marked as ours so that no command replaces one of the user's own.

A GIF is written one frame at a time, because Pillow's ``save`` holds all in memory.
"""

from __future__ import annotations

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image, PngImagePlugin

from ninja_env.engine import SettingError, whole_number
from ninja_env.files import atomic_write, check_writable

FRAME_MS = 150

_Frame: TypeAlias = NDArray[np.uint8]

_FRAME_MS_RANGE = (20, 60_000)  # Browsers slow down anything quicker.
# One of a GIF's 256 colours is reserved for unchanged pixels, which keeps the file small.
_COLOURS = 255
_LEAVE_IN_PLACE = 1
_TRAILER = b";"
_MARK = "ninja-env"
_SAME_SIZE = "A GIF needs at least one frame, and all of one size."


def may_replace_picture(path: Path, kind: str) -> bool:
    """Whether a path is free, an empty file, or a ``"gif"`` or a ``"png"`` that we marked."""
    if path.is_symlink() or not path.is_file():
        return not os.path.lexists(path)
    try:
        with Image.open(path, formats=[kind]) as image:
            comment, software = image.info.get("comment"), image.info.get("Software")
    except (OSError, ValueError, Image.DecompressionBombError):
        return path.stat().st_size == 0
    return bool(comment == _MARK.encode() or software == _MARK)


def require_suffix(path: Path, kind: str) -> None:
    """Refuse a name that promises another format, such as ``film.mp4`` for a ``"gif"``."""
    if path.suffix.lower() not in ("", f".{kind}"):
        raise SettingError(
            f"{path} would hold a {kind.upper()}, which other programs would not open under that "
            f"name: use {path.with_suffix(f'.{kind}')}."
        )


def marked_png(png: bytes) -> bytes:
    """Return a PNG with our mark."""
    texts, marked = PngImagePlugin.PngInfo(), io.BytesIO()
    texts.add_text("Software", _MARK)
    with Image.open(io.BytesIO(png)) as image:
        image.save(marked, "png", pnginfo=texts, dpi=image.info.get("dpi"))
    return marked.getvalue()


def save_gif(
    frames: Iterable[_Frame],
    path: str | os.PathLike[str],
    *,
    frame_ms: int = FRAME_MS,
    last_frame_ms: int = 2500,
) -> None:
    """Write RGB frames of one shape as a looping GIF that pauses on the last frame."""
    require_suffix(Path(path), "gif")
    frame_ms = whole_number("frame_ms", frame_ms, *_FRAME_MS_RANGE)
    last_frame_ms = max(frame_ms, whole_number("last_frame_ms", last_frame_ms, *_FRAME_MS_RANGE))
    try:
        check_writable(Path(path))  # before a long episode is played
        with tempfile.TemporaryFile() as scratch:  # It goes even if the process is killed.
            _write_frames(scratch, map(_checked, frames), frame_ms, last_frame_ms)
            scratch.seek(0)
            with atomic_write(path) as file:
                shutil.copyfileobj(scratch, file)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _write_frames(file: BinaryIO, frames: Iterator[_Frame], frame_ms: int, last_ms: int) -> None:
    shown, frame = None, next(frames, None)
    if frame is None:
        raise SettingError(_SAME_SIZE)
    while frame is not None:
        following = next(frames, None)
        duration = last_ms if following is None else frame_ms
        timing: dict[str, Any] = {"duration": duration, "disposal": _LEAVE_IN_PLACE}
        if shown is None:
            image = _paletted(frame)
            header, _ = GifImagePlugin.getheader(image, info={"loop": 0, "comment": _MARK})
            file.writelines(header + GifImagePlugin.getdata(image, **timing))
        else:
            _write_change(file, shown, frame, timing)
        shown, frame = frame, following
    file.write(_TRAILER)


def _write_change(file: BinaryIO, shown: _Frame, frame: _Frame, timing: dict[str, Any]) -> None:
    if frame.shape != shown.shape:
        raise SettingError(_SAME_SIZE)
    differs = frame != shown
    changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
    if not changed.any():
        changed[0, 0] = True  # A frame cannot be empty.
    rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]

    news = _paletted(frame[box][changed[box]][np.newaxis])
    palette = news.getpalette() or []
    unchanged = len(palette) // 3
    indices = np.full(changed[box].shape, unchanged, np.uint8)
    indices[changed[box]] = np.asarray(news)[0]
    patch = Image.fromarray(indices)
    patch.putpalette([*palette, 0, 0, 0])
    corner, options = (int(columns[0]), int(rows[0])), {**timing, "include_color_table": True}
    file.writelines(GifImagePlugin.getdata(patch, corner, transparency=unchanged, **options))


def _paletted(pixels: _Frame) -> Image.Image:
    return Image.fromarray(pixels).quantize(_COLOURS, Image.Quantize.MAXCOVERAGE)


def _checked(frame: _Frame) -> _Frame:
    # Copy the frame, because the caller may draw the next one into the same array.
    frame = np.array(frame)
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
        raise SettingError(
            f"A frame is {frame.dtype} of shape {frame.shape}: use uint8 of shape "
            '(height, width, 3), as render_mode="rgb_array" gives.'
        )
    return frame
