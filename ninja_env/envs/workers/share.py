"""One process's share of the envs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ninja_env.envs.env_batch import EnvBatch
from ninja_env.envs.observers import ObservationReader, view_of
from ninja_env.envs.workers.results import COLUMNS, SharedResults


class Share(EnvBatch):
    """An `EnvBatch` that writes its results to shared memory. Slots count from its own first env.

    A method that takes a ``block`` also writes the observations there.
    """

    def publish_to(self, results: SharedResults, start: int) -> None:
        """Take the places from ``start`` on in the results. Call it before anything else."""
        batch, count = self.batch, self.count
        own = slice(start, start + count)
        self._blocks = results.blocks_for(own)
        self._totals = results.columns["totals"][:, own]
        self._columns = [
            (results.columns[name][:, own], view_of(getattr(batch, name), dtype).reshape(-1, count))
            for name, dtype in COLUMNS.items()
        ]

    def start(self, slots: Sequence[int], seeds: Sequence[int | None]) -> None:
        super().start(slots, seeds)
        self._publish(None)

    def adopt(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        super().adopt(snapshots, seeds)
        self._publish(None)

    def step_into(self, actions: bytes, block: int | None) -> list[int]:
        batch = self.batch
        ended = batch.step(np.frombuffer(actions, np.int64))
        assert ended is not None
        totals = batch.reward_totals([slot for slot in ended if batch.terminated[slot]])
        self._totals[:] = view_of(totals, np.float64).reshape(self._totals.shape)
        self._publish(block)
        return ended

    def restart_into(self, slots: list[int], block: int | None) -> Any:
        """Return the last observations as one batch, which is quicker to send than many."""
        last = self.reader.read_some(slots) if slots else None
        for slot in slots:
            self.batch.reset(slot, None)
        self._publish(block)
        return last

    def observe_into(self, block: int) -> None:
        assert isinstance(self.reader, ObservationReader)
        self.reader.read_into(self._blocks[block])

    def ended(self) -> list[int]:
        return self.batch.ended()

    def added_infos(self) -> dict[str, list[Any]]:
        return self.batch.added_infos()

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        self._change = self.checked_change(rules)

    def adopt_checked_rules(self) -> None:
        self._change()

    def _publish(self, block: int | None) -> None:
        for shared, own in self._columns:
            shared[:] = own
        if block is not None:
            self.observe_into(block)


def make_share(
    count: int, limit: Any, settings: dict[str, Any], results: SharedResults, start: int
) -> Share:
    """What a worker begins with."""
    results.memory.close()
    share = Share(count, limit, **settings)
    share.publish_to(results, start)
    return share
