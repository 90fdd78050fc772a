"""What ``workers=`` runs on: one batch of envs, of which each process steps a share."""

from __future__ import annotations

import bisect
import itertools
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, NoReturn

import numpy as np
from gymnasium.error import ClosedEnvironmentError
from numpy.typing import NDArray

from ninja_env.engine import SettingError, Snapshot, check_fit
from ninja_env.envs.env import SPACES_OF, NinjaEnv
from ninja_env.envs.observers import view_of
from ninja_env.envs.vector.batch import BaseBatch, EnvBatch
from ninja_env.envs.vector.results import COLUMNS, SharedResults
from ninja_env.processes import Worker, dumps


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


class SpreadBatch(BaseBatch):
    """Gives each process a run of the envs. The first run is this process's own, so it never idles.

    It is its own `batch`: it has the columns of a `Batch`, and the methods that read one.
    """

    def __init__(self, count: int, workers: int, limit: Any, /, **settings: Any) -> None:
        if settings.get("render_mode") == "human":
            raise SettingError(
                f"render_mode='human' cannot be used with workers={workers}: "
                "use render_mode='rgb_array', or workers=1."
            )
        self._starts = [count * share // workers for share in range(workers + 1)]
        self._runs = list(itertools.pairwise(self._starts))
        self._own = own = Share(self._starts[1], limit, **settings)
        super().__init__(own.first, count)
        self._results = results = SharedResults(own.first, count)
        own.publish_to(results, 0)
        for name in COLUMNS:
            setattr(self, name, results.columns[name].reshape(-1).data)
        self._workers: list[Worker] = []
        self._closed = False
        self._restarts = False
        self._written_block: int | None = None
        try:
            with closing(results.memory):
                presets = {"preset": own.first.preset, SPACES_OF: own.first.sharing or None}
                self._start_workers(limit, {**settings, **presets})
        except BaseException:
            self.close()
            raise

    @property
    def batch(self) -> Any:  # type: ignore[override]
        return self

    @property
    def envs(self) -> list[NinjaEnv]:  # type: ignore[override]
        raise AttributeError(
            f"With workers={len(self._runs)} the envs live in several processes, so there is no "
            ".envs: use get_attr() and set_attr(), or workers=1."
        )

    def start(self, slots: Sequence[int], seeds: Sequence[int | None]) -> None:
        self._written_block = None
        self._ask_each("start", self._split(slots, seeds))

    def snapshots(self) -> list[Snapshot]:
        return _chained(self._ask_all("snapshots"))

    def adopt(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        for snapshot in (each for each in snapshots if each is not None):
            check_fit(snapshot, self.first.game, self.first.layout)
        self._written_block = None
        requests = [(snapshots[start:stop], seeds[start:stop]) for start, stop in self._runs]
        self._ask_each("adopt", requests, dumps)

    def advance(self, actions: Any) -> list[int] | None:
        actions = np.asarray(actions, np.int64)
        # No share may move if any action is bad. Seen as unsigned, a negative one is huge.
        if actions.view(np.uint64).max() > max(self.first.action_map.to_game):
            return None
        # Observing in the same request saves a round trip, unless a restart is likely to follow.
        block = None if self._restarts else self._results.free_block()
        requests = [(actions[start:stop].tobytes(), block) for start, stop in self._runs]
        ended = self._ask_each("step_into", requests)
        self._written_block = block
        return self._joined_slots(ended)

    def restart(self, ended: list[int]) -> list[Any]:
        self._restarts = True
        block = self._results.free_block()
        requests = [(slots, block) for slots, _ in self._split(ended, ended)]
        batches = self._ask_each("restart_into", requests)
        self._written_block = block
        return [
            self.first.observer.pick(batch, index)
            for batch, (slots, _) in zip(batches, requests, strict=True)
            for index in range(len(slots))
        ]

    def observe(self) -> Any:
        block, self._written_block = self._written_block, None
        if block is None:
            block = self._results.free_block()
            if block is None:
                return tuple(_chained(self._ask_all("observe")))
            self._ask_all("observe_into", block)
        return self._results.lend(block)

    def infos(self, slots: Sequence[int]) -> list[dict[str, Any]]:
        requests = [(own,) for own, _ in self._split(slots, slots)]
        return _chained(self._ask_each("infos", requests))

    def step_infos(self, timeout_key: str) -> list[dict[str, Any]]:
        return _chained(self._ask_all("step_infos", timeout_key))

    def added_infos(self) -> dict[str, list[Any]]:
        if not self._results.columns["adds_info"].any():
            return {}
        parts = list(zip(self._ask_all("added_infos"), self._runs, strict=True))
        return {
            key: _chained(part.get(key) or [None] * (stop - start) for part, (start, stop) in parts)
            for key in _chained(list(part) for part, _ in parts)
        }

    def ended(self) -> list[int]:
        return self._joined_slots(self._ask_all("ended"))

    def reward_totals(self, slots: list[int]) -> Any:
        """Only for the slots that the last step terminated, whose totals the shares have left."""
        return self._results.columns["totals"].data

    def masks(self) -> NDArray[np.bool_]:
        return np.concatenate(self._ask_all("masks"))

    def each(
        self, function: Callable[[NinjaEnv, Any], Any], slots: Sequence[int], values: Sequence[Any]
    ) -> list[Any]:
        requests = [(function, *request) for request in self._split(slots, values)]
        replies = [iter(reply) for reply in self._ask_each("each", requests, dumps)]
        return [next(replies[self._share_of(slot)]) for slot in slots]

    def configure(self, rules: Mapping[str, Any]) -> None:
        self._ask_each("check_rules", [(rules,)] * len(self._runs), dumps)
        self._ask_all("adopt_checked_rules")

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            worker.stop()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"An env with workers={len(self._runs)} cannot be copied or pickled: use workers=1, "
            "or call snapshot()."
        )

    def _start_workers(self, limit: Any, settings: dict[str, Any]) -> None:
        requests = [
            dumps((make_share, (stop - start, limit, settings, self._results, start)))
            for start, stop in self._runs[1:]
        ]
        self._workers.extend(Worker("envs", self._results.memory.descriptors) for _ in requests)
        for worker, request in zip(self._workers, requests, strict=True):
            worker.send(request)
        for worker in self._workers:
            worker.receive()

    def _ask_all(self, method: str, *arguments: Any) -> list[Any]:
        return self._ask_each(method, [arguments] * len(self._runs))

    def _ask_each(
        self, method: str, arguments: Sequence[Any], pack: Callable[[Any], bytes] = pickle.dumps
    ) -> list[Any]:
        """Call a method of every `Share` at the same time, each with its own arguments."""
        if self._closed:
            raise ClosedEnvironmentError("This env is closed: make a new one.")
        requests = [pack((method, each)) for each in arguments[1:]]
        for worker, request in zip(self._workers, requests, strict=True):
            worker.send(request)
        own = getattr(self._own, method)(*arguments[0])
        return [own, *[worker.receive() for worker in self._workers]]

    def _share_of(self, slot: int) -> int:
        return bisect.bisect_right(self._starts, slot) - 1

    def _split(
        self, slots: Sequence[int], values: Sequence[Any]
    ) -> list[tuple[list[int], list[Any]]]:
        """For each share, its slots as it counts them, and their values."""
        parts: list[tuple[list[int], list[Any]]] = [([], []) for _ in self._runs]
        for slot, value in zip(slots, values, strict=True):
            share = self._share_of(slot)
            parts[share][0].append(slot - self._starts[share])
            parts[share][1].append(value)
        return parts

    def _joined_slots(self, parts: list[list[int]]) -> list[int]:
        pairs = zip(self._starts, parts, strict=False)
        return [start + slot for start, slots in pairs for slot in slots]


def _chained(parts: Iterable[list[Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(parts))
