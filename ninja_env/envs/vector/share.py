"""The games that one process steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.seeding import np_random
from numpy.typing import NDArray

from ninja_env.engine import NO_STEP_LIMIT, Batch, RewardTable, Rules, Snapshot, clone
from ninja_env.envs.env import NinjaEnv, seed_to_start
from ninja_env.envs.gym_make import NO_LIMIT, STEP_LIMIT
from ninja_env.envs.layout import copy_of
from ninja_env.envs.observers import Recording
from ninja_env.envs.observers.numeric_info import NUMERIC


class Share:
    """Games in the engine's batch loop. `EnvBatch` has checked what it passes to the methods.

    Attributes:
        first: The env of the first game.
        batch: The engine's loop and its latest results.
    """

    def __init__(self, count: int, max_episode_steps: Any, settings: Mapping[str, Any]) -> None:
        self.first = first = NinjaEnv(**settings)
        first.stated_limit = first.preset.step_limit(max_episode_steps)  # for its instructions
        self._games = [first.game, *(clone(first.game) for _ in range(count - 1))]
        self._envs = [first]  # Stepping needs only the games, so the others are made on demand.
        self._has_lent_envs = False
        # The seeds that games have been reset with, and that their envs have yet to hear of.
        self._unshared_seeds: dict[int, int] = {}
        self._recorded = Recording(first.observer.whole.make_buffer(count), count)
        self.batch = Batch(self._games, self._recorded.buffer, _for_the_engine(first.stated_limit))

    @property
    def envs(self) -> list[NinjaEnv]:
        self.batch.detach_snapshots()
        self._envs += map(self.first.sibling, self._games[len(self._envs) :])
        self._has_lent_envs = True
        while self._unshared_seeds:
            slot, seed = self._unshared_seeds.popitem()
            gym.Env.reset(self._envs[slot], seed=seed)
        return self._envs

    def start(self, slots: Sequence[int], seeds: Sequence[int | None]) -> None:
        entropy, _ = np_random()
        for slot, seed in zip(slots, seeds, strict=True):
            self.batch.reset(slot, seed_to_start(self._games[slot], seed, entropy))
            if seed is not None:
                self._unshared_seeds[slot] = seed

    def restart(self, slots: list[int]) -> Any:
        """Start the next episodes, and return the last observations as one batch."""
        last = self.first.observer.read_some(self._games, self._recorded, slots) if slots else None
        for slot in slots:
            self.batch.reset(slot, None)
        return last

    def snapshots(self) -> list[Snapshot]:
        snapshots = self.batch.snapshots(self.first.layout)
        if self._has_lent_envs:  # Whoever holds one of them could change its game.
            self.batch.detach_snapshots()
        return snapshots

    def restore(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        try:
            self.batch.restore(snapshots, seeds, self.first.layout)
        finally:
            for env, game in zip(self._envs, self._games, strict=False):
                env.game = game

    def observe(self, out: Any = None) -> Any:
        if self.first.render_mode == "human":
            self.first.render()
        return self.first.observer.read(self._games, self._recorded, out)

    def infos(self, slots: Sequence[int]) -> list[dict[str, Any]]:
        return [self.first.info_of(self._games[slot]) for slot in slots]

    def step_infos(self, timeout_key: str) -> list[dict[str, Any]]:
        batch = self.batch
        if self.first.info_mode != NUMERIC:
            return batch.infos(timeout_key)
        infos = self.infos(range(len(self._games)))
        for slot, info in enumerate(infos):
            info[timeout_key] = batch.truncated[slot] > batch.terminated[slot]
        return infos

    def masks(self) -> NDArray[np.bool_]:
        own = copy_of(self.batch.masks(), np.bool_).reshape(len(self._games), -1)
        return self.first.action_map.masks(own)

    def each(
        self, slots: Sequence[int], calls: Sequence[tuple[Callable[[NinjaEnv, Any], Any], Any]]
    ) -> list[Any]:
        envs = self.envs
        return [call(envs[slot], value) for slot, (call, value) in zip(slots, calls, strict=True)]

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        """Check a change, which `adopt_rules` then makes."""
        rules = dict(rules)
        stated = self.first.preset.step_limit(rules.pop(STEP_LIMIT, self.batch.step_limit))
        # Envs nearly always share their rules, and a level set must not be read for each.
        results: dict[tuple[Rules, RewardTable], tuple[Rules, RewardTable]] = {}
        changes = []
        for env in self.envs if rules else ():
            present = env.game.next_rules, env.game.ledger.next_table
            if present not in results:
                results[present] = env.checked_rules(rules)
            changes.append(results[present])
        self._checked = _for_the_engine(stated), changes

    def adopt_rules(self) -> None:
        limit, changes = self._checked
        if limit != self.batch.step_limit:
            self.batch.step_limit = limit
            for env in self._envs:
                env.stated_limit = NO_LIMIT if limit == NO_STEP_LIMIT else limit
        for game, changed in zip(self._games, changes, strict=False):
            game.configure(*changed)

    def close(self) -> None:
        for env in self._envs:
            env.close()


def _for_the_engine(stated_limit: int | None) -> int | None:
    return NO_STEP_LIMIT if stated_limit == NO_LIMIT else stated_limit
