"""Keeping the process that opened an agent, so that its code need not be loaded twice."""

from __future__ import annotations

import weakref
from typing import Any

from ninja_agents.evaluation.isolation.process import IsolatedProcess


class Spare:
    """Holds only the latest process, since each may be large. A copy for a worker is empty."""

    def __init__(self) -> None:
        self._kept: dict[bytes, IsolatedProcess] = {}
        weakref.finalize(self, _close_all, self._kept)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spare, ()

    def keep(self, source: bytes, process: IsolatedProcess) -> None:
        self.close()
        self._kept[source] = process

    def take(self, source: bytes) -> IsolatedProcess | None:
        """Hand over the process if it opened this source."""
        return self._kept.pop(source, None)

    def close(self) -> None:
        _close_all(self._kept)


def _close_all(processes: dict[bytes, IsolatedProcess]) -> None:
    while processes:
        processes.popitem()[1].close()
