"""A line that counts the finished episodes."""

from __future__ import annotations

import sys
import time

_REDRAW_SECONDS = 0.25


class Progress:
    """Rewrites one line of stderr, which terminals and notebooks can both show."""

    def __init__(self, total: int, shown: bool) -> None:
        self._total = total
        self._shown = shown
        self._done = 0
        self._next_draw = 0.0

    def show(self, done: int) -> None:
        self._done = done
        if self._shown and time.monotonic() >= self._next_draw:
            self._draw("")

    def close(self) -> None:
        if self._shown:
            self._draw("\n")

    def _draw(self, end: str) -> None:
        self._next_draw = time.monotonic() + _REDRAW_SECONDS
        text = f"\rPlayed {self._done:,} of {self._total:,} episodes"
        print(text, end=end, file=sys.stderr, flush=True)
