"""One process's share of the envs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_env.envs.env_batch import EnvBatch
from ninja_env.envs.observers import ObservationReader, view_of
from ninja_env.envs.workers.results import COLUMNS, SharedResults


class Share:
    """An `EnvBatch` that writes its results to shared memory. Slots count from its own first env.

    A method that takes a ``block`` also writes the observations there.
    """

    def __init__(self, env_batch: EnvBatch, results: SharedResults, start: int) -> None:
        self._env_batch = env_batch
        self._batch = batch = env_batch.batch
        count = env_batch.count
        own = slice(start, start + count)
        self._blocks = results.blocks_for(own)
        self._totals = results.columns["totals"][:, own]
        self._columns = [
            (results.columns[name][:, own], view_of(getattr(batch, name), dtype).reshape(-1, count))
            for name, dtype in COLUMNS.items()
        ]

    def start(self, slots: list[int], seeds: list[int | None]) -> None:
        self._env_batch.start(slots, seeds)
        self._publish(None)

    def step(self, actions: bytes, block: int | None) -> list[int]:
        batch = self._batch
        ended = batch.step(np.frombuffer(actions, np.int64))
        assert ended is not None
        totals = batch.reward_totals([slot for slot in ended if batch.terminated[slot]])
        self._totals[:] = view_of(totals, np.float64).reshape(self._totals.shape)
        self._publish(block)
        return ended

    def restart(self, slots: list[int], block: int | None) -> Any:
        """Return the last observations as one batch, which is quicker to send than many."""
        last = self._env_batch.reader.read_some(slots) if slots else None
        for slot in slots:
            self._batch.reset(slot, None)
        self._publish(block)
        return last

    def observe(self, block: int) -> None:
        reader = self._env_batch.reader
        assert isinstance(reader, ObservationReader)
        reader.read_into(self._blocks[block])

    def texts(self) -> Any:
        return self._env_batch.reader.read()

    def ended(self) -> list[int]:
        return self._batch.ended()

    def step_infos(self, timeout_key: str) -> list[dict[str, Any]]:
        return self._env_batch.step_infos(timeout_key)

    def added_infos(self) -> dict[str, list[Any]]:
        return self._batch.added_infos()

    def infos(self, slots: list[int]) -> list[dict[str, Any]]:
        return self._env_batch.infos(slots)

    def masks(self) -> NDArray[np.bool_]:
        return self._env_batch.masks()

    def each(self, slots: list[int], values: list[Any], function: Callable[..., Any]) -> list[Any]:
        return self._env_batch.each(function, slots, values)

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        self._change = self._env_batch.checked_change(rules)

    def adopt_checked_rules(self) -> None:
        self._change()

    def _publish(self, block: int | None) -> None:
        for shared, own in self._columns:
            shared[:] = own
        if block is not None:
            self.observe(block)


def make_share(
    count: int, limit: Any, settings: dict[str, Any], results: SharedResults, start: int
) -> Share:
    """What a worker begins with."""
    results.memory.close()
    return Share(EnvBatch(count, limit, **settings), results, start)
