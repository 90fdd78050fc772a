"""When things are due: a steady clock, and the repeats of a held key."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable

REPEAT_DELAY_S = 0.25
"""How long a key is down before it counts as held. A firm tap is shorter."""

REPEAT_PERIOD_S = 0.12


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


class KeyRepeat:
    """Turns keys into actions: one for each press, and repeats while held."""

    def __init__(self, now: Callable[[], float], period: float = REPEAT_PERIOD_S) -> None:
        self._presses: deque[int] = deque()
        self._held: list[int] = []  # The newest is last.
        self._repeat = Metronome(period, now)

    def press(self, action: int) -> None:
        self.release(action)
        self._presses.append(action)
        self._held.append(action)
        self._repeat.start(REPEAT_DELAY_S)

    def release(self, action: int) -> None:
        if action in self._held[-1:]:  # An older key that is down takes over, but not at once.
            self._repeat.start(REPEAT_DELAY_S)
        self._held = [each for each in self._held if each != action]
        if not self._held:
            self._repeat.stop()

    def suspend(self) -> None:
        """Stop the clock, and forget the held keys because their release may be missed."""
        self._held.clear()
        self._repeat.stop()

    def time_left(self) -> float:
        """Return the seconds until an action is due, or infinity if it waits for a key."""
        return 0.0 if self._presses else self._repeat.time_left()

    def take_action(self, may_repeat: bool = True) -> int | None:
        """The action to play now, if any. Unless it ``may_repeat``, a held key is let go."""
        if self._presses:
            return self._presses.popleft()
        if not may_repeat:
            self.suspend()
        return self._held[-1] if self._repeat.take_beat() else None
