"""The clock that paces a game in real time."""

from __future__ import annotations

import math
from collections.abc import Callable


class Metronome:
    """Beats at a steady period while it runs. Beats that were missed are dropped, never made up.

    It starts out stopped. ``now`` gives the time in seconds.
    """

    def __init__(self, period: float, now: Callable[[], float]) -> None:
        self._period = period
        self._now = now
        self._next_beat = math.inf

    @property
    def running(self) -> bool:
        return self._next_beat != math.inf

    def start(self, delay: float | None = None) -> None:
        """Beat after ``delay``, or one period, and steadily from then on."""
        self._next_beat = self._now() + (self._period if delay is None else delay)

    def stop(self) -> None:
        self._next_beat = math.inf

    def time_left(self) -> float:
        """The seconds until the next beat; infinite while stopped."""
        return max(0.0, self._next_beat - self._now())

    def take_beat(self) -> bool:
        """Return whether a beat is due, and use it up if so."""
        now = self._now()
        lateness = now - self._next_beat
        if lateness < 0:
            return False
        # A slightly late beat keeps the schedule, to avoid drift. A stall restarts it.
        self._next_beat = (self._next_beat if lateness < self._period / 2 else now) + self._period
        return True
