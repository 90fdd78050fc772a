"""What ``workers=`` runs on: one batch of envs, of which each process steps a share."""

from __future__ import annotations

import bisect
import itertools
import pickle
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NoReturn

import numpy as np
from gymnasium.error import ClosedEnvironmentError
from numpy.typing import NDArray

from ninja_env.engine import SettingError, check_fit
from ninja_env.envs.env import SPACES_OF, NinjaEnv
from ninja_env.envs.observers import pick
from ninja_env.envs.vector.batch import EnvBatch
from ninja_env.envs.vector.results import COLUMNS, PublishingShare
from ninja_env.processes import Worker, dumps

# Plain pickling is quicker, and will do for the other methods.
_TAKE_USERS_VALUES = ("each", "restore", "check_rules")


class SpreadBatch(EnvBatch):
    """Gives each process a run of the envs. The first run is this process's own, so it never idles.

    It is its own `batch`: it has the columns of a `Batch`, and the methods that read one.
    """

    def __init__(self, count: int, workers: int, limit: Any, settings: Mapping[str, Any]) -> None:
        if settings.get("render_mode") == "human":
            raise SettingError(
                f"render_mode='human' cannot be used with workers={workers}: "
                "use render_mode='rgb_array', or workers=1."
            )
        self._starts = [count * share // workers for share in range(workers + 1)]
        self._runs = [slice(*ends) for ends in itertools.pairwise(self._starts)]
        super().__init__(own := PublishingShare(self._runs[0], count, limit, settings), count)
        self._results = own.results
        for name in COLUMNS:
            setattr(self, name, own.results.columns[name].reshape(-1).data)
        self._workers: list[Worker] = []
        self._closed = self._restarts = False
        self._written_block: int | None = None
        settings = {**settings, "preset": own.first.preset, SPACES_OF: own.first.sharing or None}
        try:
            with closing(memory := own.results.memory):
                arguments = [(run, count, limit, settings, memory) for run in self._runs[1:]]
                requests = [dumps((PublishingShare, each)) for each in arguments]
                for _ in requests:
                    self._workers.append(Worker("envs", memory.descriptors))
                self._send(requests)
                for worker in self._workers:
                    worker.receive()
        except BaseException:
            self.close()
            raise

    @property
    def batch(self) -> Any:
        return self

    @property
    def envs(self) -> list[NinjaEnv]:
        raise AttributeError(
            f"With workers={len(self._runs)} the envs live in several processes, so there is no "
            ".envs: use get_attr() and set_attr(), or workers=1."
        )

    def restart(self, ended: list[int]) -> list[Any]:
        self._restarts = True
        block = self._results.free_block()
        requests = [(slots, block) for slots, *_ in self._split(ended)]
        batches = self._ask_each("restart", requests)
        self._written_block = block
        pairs = zip(batches, requests, strict=True)
        return [pick(batch, index) for batch, (slots, _) in pairs for index in range(len(slots))]

    def observe(self) -> Any:
        block, self._written_block = self._written_block, None
        if block is None:
            block = self._results.free_block()
            if block is None:
                return tuple(self._ask_all("observe"))
            self._ask_all("publish", block)
        return self._results.lend(block)

    def masks(self) -> NDArray[np.bool_]:
        return np.concatenate(self._ask_each("masks"))

    def added_infos(self) -> dict[str, list[Any]]:
        if not self._results.columns["adds_info"].any():
            return {}
        columns: dict[str, list[Any]] = {}
        for run, part in zip(self._runs, self._ask_each("added_infos"), strict=True):
            for key, values in part.items():
                columns.setdefault(key, [None] * self.count)[run] = values
        return columns

    def ended(self) -> list[int]:
        return self._joined_slots(self._ask_each("ended"))

    def reward_totals(self, slots: list[int]) -> Any:
        """Only for the slots that the last step terminated, whose totals the shares have left."""
        return self._results.columns["totals"].data

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            worker.stop()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"An env with workers={len(self._runs)} cannot be copied or pickled: use workers=1, "
            "or call snapshot()."
        )

    def _advance(self, actions: NDArray[np.int64]) -> list[int] | None:
        # No share may move if any action is bad. Seen as unsigned, a negative one is huge.
        if actions.view(np.uint64).max() > max(self.first.action_map.to_game):
            return None
        # Observing in the same request saves a round trip, unless a restart is likely to follow.
        block = None if self._restarts else self._results.free_block()
        ended = self._ask_each("step", [(actions[run].tobytes(), block) for run in self._runs])
        self._written_block = block
        return self._joined_slots(ended)

    def _restore(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        for snapshot in (each for each in snapshots if each is not None):
            check_fit(snapshot, self.first.game, self.first.layout)
        self._ask_each("restore", [(snapshots[run], seeds[run]) for run in self._runs])

    def _ask_all(self, method: str, *arguments: Any) -> list[Any]:
        replies = self._ask_each(method, [arguments] * len(self._runs))
        return list(itertools.chain.from_iterable(filter(None, replies)))

    def _ask_about(self, method: str, slots: Sequence[int], *columns: Sequence[Any]) -> list[Any]:
        replies = [iter(x or ()) for x in self._ask_each(method, self._split(slots, *columns))]
        return [next(replies[self._share_of(slot)], None) for slot in slots]

    def _ask_each(self, method: str, arguments: Sequence[Any] = ()) -> list[Any]:
        """Call a method of every share at the same time, each with its own arguments."""
        if self._closed:
            raise ClosedEnvironmentError("This env is closed: make a new one.")
        if method in ("start", "restore"):
            self._written_block = None
        own, *others = arguments or [()] * len(self._runs)
        pack = dumps if method in _TAKE_USERS_VALUES else pickle.dumps
        self._send([pack((method, each)) for each in others])
        return [getattr(self._own, method)(*own), *[worker.receive() for worker in self._workers]]

    def _send(self, requests: list[bytes]) -> None:
        for worker, request in zip(self._workers, requests, strict=True):
            worker.send(request)

    def _share_of(self, slot: int) -> int:
        return bisect.bisect_right(self._starts, slot) - 1

    def _split(self, slots: Sequence[int], *columns: Sequence[Any]) -> list[list[list[Any]]]:
        """For each share, its slots as it counts them, and their entries of each column."""
        places: list[list[int]] = [[] for _ in self._runs]
        for place, slot in enumerate(slots):
            places[self._share_of(slot)].append(place)
        return [
            [[slots[at] - run.start for at in own], *([each[at] for at in own] for each in columns)]
            for run, own in zip(self._runs, places, strict=True)
        ]

    def _joined_slots(self, parts: list[list[int]]) -> list[int]:
        pairs = zip(self._starts, parts, strict=False)
        return [start + slot for start, slots in pairs for slot in slots]
