"""A panel that is shown on a web page's canvas, by ``canvas.js``.

The page has the clock. It sends a `Message` for each input, and a tick whenever something is due,
and each gets one reply. So a slow page gets fewer frames, and a game stops when its page is gone.
"""

from __future__ import annotations

import math
import re
import threading
import time
import zlib
from collections.abc import Sequence
from importlib import resources
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pygame

from ninja_env.engine import Game
from ninja_env.ui.data.inputs import FocusChanged, Input, KeyPressed, KeyReleased, Scrolled
from ninja_env.ui.data.overlay import KeyHint
from ninja_env.ui.data.screen_layout import BASE_SIZE, UPRIGHT_SIZE
from ninja_env.ui.panel import Panel
from ninja_env.ui.sound import sounds_of, wave_file

SCRIPT, STYLE = (
    resources.files("ninja_env.ui").joinpath(f"canvas.{kind}").read_text("utf-8")
    for kind in ("js", "css")
)

# A larger picture is drawn at a half or a third, and the page enlarges it.
_MOST_PIXELS, _COARSE_PIXELS = 1_100_000, 350_000
_LONGEST_SIDE = 4096
_BAND = 32  # The rows that share a rectangle of changes
_MOST_HELD = 32
_KEY_NAMES = {" ": "space", "enter": "return", "esc": "escape"}
_SIGN_CODES = (
    "Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Backquote Comma Period Slash"
)
_PLACES = dict(zip(_SIGN_CODES.split(), "-=[]\\;'`,./", strict=True))
_BUTTON = re.compile(r"[!-~]|Space|Tab|Backspace")
# Every picture uses the same cached sprites, which pygame locks while it lets other threads run.
_DRAWING = threading.Lock()

_Pixels = Annotated[int, msgspec.Meta(ge=-100_000, le=100_000)]


class Message(msgspec.Struct):
    """What the page sends. ``key`` and ``code`` are those of a web page's keyboard event.

    Attributes:
        view: The sender's name, which the reply repeats.
        at: When it was sent, in seconds on the page's clock.
    """

    kind: Literal[
        "size", "tick", "down", "up", "focus", "blur", "point", "leave", "click", "scroll"
    ]
    view: str = ""
    at: float = math.nan
    key: str = ""
    code: str = ""
    x: _Pixels = 0
    y: _Pixels = 0


class RemotePanel(Panel):
    """Turns a page's messages into inputs, and its picture into patches for the page's canvas.

    Attributes:
        coarse: Whether its picture has fewer pixels, which saves time and memory.
    """

    _frame_s = 1 / 40

    def __init__(self, coarse: bool) -> None:
        super().__init__()
        self.coarse = coarse
        self._surface: pygame.Surface | None = None  # What the page shows
        self._held: dict[str, tuple[str, str]] = {}
        self._sounds: list[str] = []
        self._sent_sounds: set[str] = set()
        self.size = BASE_SIZE

    def sound(self, game: Game) -> None:
        self._sounds = sounds_of(game)

    def receive(self, message: Message) -> list[Input]:
        """Return the inputs that a message stands for."""
        mouse, finger = (message.x, message.y), message.code or message.key
        match message.kind:
            case "size":
                self.size = _picture_size(*mouse, _COARSE_PIXELS if self.coarse else _MOST_PIXELS)
                self.forget_page()
            case "down" if finger not in self._held and len(self._held) < _MOST_HELD:
                self._held[finger] = names = _names(message)
                self._inputs.append(KeyPressed(*names))
                self._point_at(None)  # A tooltip would hide the game from someone who is playing.
            case "up" if finger in self._held:
                self._inputs.append(KeyReleased(*self._held.pop(finger)))
            case "focus":
                self._inputs.append(FocusChanged(True))
            case "blur":
                self._inputs += [KeyReleased(*names) for names in self._held.values()]
                self._inputs.append(FocusChanged(False))
                self._held.clear()
            case "point" | "leave":
                self._point_at(mouse if message.kind == "point" else None)
            case "click":
                self._click_at(mouse)
            case "scroll" if message.y:
                self._inputs.append(Scrolled(1 if message.y > 0 else -1))
        inputs, self._inputs = self._inputs, []
        return inputs

    def forget_page(self) -> None:
        """Free the picture. The next reply has all that a new page needs."""
        self._surface, self._stale = None, True
        self._sent_sounds.clear()

    def reply(self, seconds: float, buttons: Sequence[KeyHint]) -> tuple[dict[str, Any], bytes]:
        """Return what has changed, and its deflated pixels. More is due in ``seconds``."""
        news: dict[str, Any] = {"sounds": self._sounds}
        if unsent := set(self._sounds) - self._sent_sounds:
            news["waves"] = {name: wave_file(name) for name in unsent}
        self._sounds, self._sent_sounds, pixels = [], self._sent_sounds | unsent, b""
        if self._game is not None and not self.closed:
            # With many visitors, animations give way to the pictures that answer a key.
            is_due = time.monotonic() >= self._next_frame_at and not _DRAWING.locked()
            if self._stale or is_due:
                pixels = self._patch(self._game, news)
                # One key of each hint gets a button, unless the page always has one for it.
                firsts = (KeyHint(key.split()[0], effect) for key, effect in buttons)
                news["buttons"] = [hint for hint in firsts if _BUTTON.fullmatch(hint.key)]
            seconds = min(seconds, self._next_frame_at - time.monotonic())
        news["wait"] = None if seconds == math.inf else 1000 * seconds
        return news, pixels

    def _patch(self, game: Game, news: dict[str, Any]) -> bytes:
        with _DRAWING:
            before, self._surface = self._surface, pygame.Surface(self.size, depth=32)
            news["title"] = self._draw(self._surface, game)
        news["size"] = self.size
        news["rects"] = rects = _changes(before, self._surface)
        parts = (pygame.image.tobytes(self._surface.subsurface(each), "RGBA") for each in rects)
        return zlib.compress(b"".join(parts), 1) if rects else b""


def _picture_size(width: int, height: int, most_pixels: int) -> tuple[int, int]:
    """Return a size of the same shape that has room for the panes and is quick to draw."""
    width, height = max(width, 1), max(height, 1)
    shrinking = math.ceil(math.sqrt(width * height / most_pixels))
    least = min(max(x / width, y / height) for x, y in (BASE_SIZE, UPRIGHT_SIZE))
    factor = max(1 / shrinking, least)
    return min(round(width * factor), _LONGEST_SIDE), min(round(height * factor), _LONGEST_SIDE)


def _changes(before: pygame.Surface | None, after: pygame.Surface) -> list[tuple[int, ...]]:
    """Return rectangles that cover all the pixels that differ."""
    if before is None:
        return [(0, 0, *after.size)]
    differs = pygame.surfarray.pixels2d(before).T != pygame.surfarray.pixels2d(after).T
    rects: list[tuple[int, ...]] = []
    for top in range(0, after.height, _BAND):
        band = differs[top : top + _BAND]
        if (columns := np.flatnonzero(band.any(axis=0))).size:
            rects.append((int(columns[0]), top, int(columns[-1] - columns[0]) + 1, len(band)))
    return rects


def _names(message: Message) -> tuple[str, str]:
    """Return pygame's name for a key, and the character that a US keyboard has in its place."""
    name = message.key.lower().removeprefix("arrow")
    plain = re.fullmatch(r"(?:Key|Digit)(.)", message.code)
    return _KEY_NAMES.get(name, name), plain[1].lower() if plain else _PLACES.get(message.code, "")
