"""What the Gymnasium and the Stable-Baselines3 vector envs share: checked use of one `Batch`."""

from __future__ import annotations

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from numpy.typing import NDArray

from ninja_env.engine import (
    MAX_SEED,
    NO_STEP_LIMIT,
    Batch,
    RewardTable,
    Rules,
    SettingError,
    Snapshot,
    brief,
    checked_seed,
    clone,
    whole_number,
)
from ninja_env.envs.env import NinjaEnv, seed_to_start
from ninja_env.envs.gym_make import NO_LIMIT, STEP_LIMIT
from ninja_env.envs.observers.numeric_info import NUMERIC


class BaseBatch(ABC):
    """Many envs of one id, in one process or several. It checks the input before any game moves.

    Attributes:
        first: The first env, which is always in this process.
        count: The number of envs.
        envs: A `NinjaEnv` over each game, for everything but stepping and resetting.
        batch: The engine's loop and its latest results.
    """

    envs: list[NinjaEnv]
    batch: Batch

    def __init__(self, first: NinjaEnv, count: int) -> None:
        self.first = first
        self.count = count
        self._started = False

    def reset(
        self, seeds: Sequence[int | None], slots: Sequence[int] | None = None, levels: Any = None
    ) -> None:
        """Reset every env, or only some, each with its own entry of `seeds_from`."""
        if slots is None:
            slots = range(self.count)
        if len(slots) < self.count and not self._started:
            raise ResetNeeded("Reset all the envs once before resetting only some.")
        self.set_next_levels(levels, slots)
        self.start(slots, [seeds[slot] for slot in slots])
        self._started = True

    def restore(self, snapshots: Any, seeds: list[int | None]) -> None:
        """Restore a snapshot in each env that is given one, or in none if any does not fit."""
        snapshots = self.one_each("snapshots", snapshots)
        if None in snapshots:
            self.require_reset()
        self.adopt(snapshots, seeds)
        self._started = True

    def set_next_levels(self, levels: Any, slots: Sequence[int] | None = None) -> None:
        """Give each env, or each of some, its entry of a list, or none if any is unfit.

        An entry of ``None`` changes nothing. One text or path serves all the envs.
        """
        if levels is None:
            return
        is_one = isinstance(levels, str | os.PathLike)
        rows: Any = levels if isinstance(levels, list | tuple) and len(levels) > 1 else [None]
        if (
            all(isinstance(x, str) and "\n" not in x for x in rows)
            and "".join(rows).count("@") == 1
            and not any(map(os.path.lexists, rows))
        ):
            raise SettingError(
                f"levels={brief(levels)} looks like the rows of one map, but a list has a level "
                "for each env. Join the rows with line breaks to give that map to all."
            )
        levels = [levels] * self.count if is_one else self.one_each("levels", levels)
        checked: dict[int, dict[str, Any]] = {}
        given = [slot for slot in range(self.count) if levels[slot] is not None]
        given = given if slots is None else sorted({*given} & {*slots})
        for slot in given:
            try:
                if id(levels[slot]) not in checked:
                    checked[id(levels[slot])] = self.first.checked_choice(levels[slot])
            except SettingError as error:
                raise SettingError(f"Env {slot}: {error}") from None
        self.each(_choose, given, [checked[id(levels[slot])] for slot in given])

    def seeds_from(self, seed: Any) -> list[int | None]:
        """``seed + i`` or ``seed[i]`` for env ``i``, or ``None`` for each."""
        if seed is None:
            return [None] * self.count
        if isinstance(seed, (list, tuple, range)) or getattr(seed, "ndim", 0) == 1:
            return list(map(checked_seed, self.one_each("seed", seed)))
        first = whole_number("seed", seed, 0, MAX_SEED)
        return [each & MAX_SEED for each in range(first, first + self.count)]

    def step(self, actions: Any) -> list[int]:
        """Step the envs, resetting those that had ended. Return the slots that end now."""
        self.require_reset()
        ended = None
        is_row = type(actions) is np.ndarray and actions.shape == (self.count,)
        if is_row and actions.dtype.kind in "iu":
            ended = self._advance_games(np.ascontiguousarray(actions, np.int64))
        if ended is None:
            ended = self._advance_games(np.array(self._checked(actions), np.int64))
        assert ended is not None
        return ended

    def require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("There are no games yet: call reset() before step().")

    def one_each(self, name: str, values: Any) -> list[Any]:
        """A user's list or array, which must have an entry for each env."""
        listed = values.tolist() if hasattr(values, "tolist") else values
        if not isinstance(listed, Sequence) or len(listed) != self.count:
            raise SettingError(f"{name}={brief(values)}: give one for each of {self.count} envs.")
        return list(listed)

    def get_attr(self, name: str, slots: Sequence[int]) -> list[Any]:
        return self.each(getattr, slots, [name] * len(slots))

    def set_attr(self, name: str, slots: Sequence[int], values: Sequence[Any]) -> None:
        self.each(lambda env, value: setattr(env, name, value), slots, values)

    @abstractmethod
    def start(self, slots: Sequence[int], seeds: Sequence[int | None]) -> None:
        """Reset these slots, each with its checked seed."""

    @abstractmethod
    def snapshots(self) -> list[Snapshot]:
        """One of each game."""

    @abstractmethod
    def adopt(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        """What `Batch.restore` does."""

    @abstractmethod
    def advance(self, actions: Any) -> list[int] | None:
        """What `Batch.step` does."""

    @abstractmethod
    def restart(self, ended: list[int]) -> list[Any]:
        """Start the next episode in these slots, and return their last observations."""

    @abstractmethod
    def observe(self) -> Any:
        """The batch of observations. In human mode, this also shows the first env."""

    @abstractmethod
    def infos(self, slots: Sequence[int]) -> list[dict[str, Any]]:
        """The ``info`` of some games. The slots must be in rising order."""

    @abstractmethod
    def step_infos(self, timeout_key: str) -> list[dict[str, Any]]:
        """What `Batch.infos` gives."""

    @abstractmethod
    def masks(self) -> NDArray[np.bool_]:
        """A row of action masks for each env."""

    @abstractmethod
    def each(
        self, function: Callable[[NinjaEnv, Any], Any], slots: Sequence[int], values: Sequence[Any]
    ) -> list[Any]:
        """``function(env, value)`` for each slot and its value, called where the env lives."""

    @abstractmethod
    def configure(self, rules: Mapping[str, Any]) -> None:
        """Change the rules, weights or step limit of every env, or of none if any refuses."""

    @abstractmethod
    def close(self) -> None:
        """Close the windows and stop the workers, if there are any."""

    def _advance_games(self, actions: NDArray[np.int64]) -> list[int] | None:
        action_map = self.first.action_map
        if action_map.is_identity:
            return self.advance(actions)
        is_valid = actions.view(np.uint64).max() < len(action_map.to_game)
        return self.advance(np.array(action_map.to_game, np.int64)[actions]) if is_valid else None

    def _checked(self, actions: Any) -> list[int]:
        """Check one by one, for a message that names the bad action. No game has moved yet."""
        last, listed = len(self.first.layout.actions) - 1, self.one_each("actions", actions)
        return [whole_number(f"actions[{slot}]", one, 0, last) for slot, one in enumerate(listed)]


class EnvBatch(BaseBatch):
    """Envs in this process, stepped by the engine's batch loop."""

    def __init__(self, count: int, max_episode_steps: Any, /, **settings: Any) -> None:
        first = NinjaEnv(**settings)
        super().__init__(first, count)
        limit = self._checked_limit(max_episode_steps)
        first.stated_limit = first.preset.step_limit(max_episode_steps)  # for its instructions
        self._games = [first.game, *(clone(first.game) for _ in range(count - 1))]
        # The seeds that games have been reset with, and that their envs have yet to hear of.
        self._unshared_seeds: dict[int, int] = {}
        self.reader = first.make_reader(self._games)
        self.batch = Batch(self._games, self.reader.buffer, limit)

    @property
    def envs(self) -> list[NinjaEnv]:  # type: ignore[override]
        """Made and seeded on demand, since stepping needs only the games."""
        self.batch.detach_snapshots()
        envs = self._envs
        while self._unshared_seeds:
            slot, seed = self._unshared_seeds.popitem()
            gym.Env.reset(envs[slot], seed=seed)
        return envs

    @functools.cached_property
    def _envs(self) -> list[NinjaEnv]:
        return [self.first, *map(self.first.sibling, self._games[1:])]

    def start(self, slots: Sequence[int], seeds: Sequence[int | None]) -> None:
        entropy, _ = np_random()
        for slot, seed in zip(slots, seeds, strict=True):
            self.batch.reset(slot, seed_to_start(self._games[slot], seed, entropy))
            if seed is not None:
                self._unshared_seeds[slot] = seed

    def snapshots(self) -> list[Snapshot]:
        snapshots = self.batch.snapshots(self.first.layout)
        if "_envs" in vars(self):  # Whoever holds one of them could change its game.
            self.batch.detach_snapshots()
        return snapshots

    def adopt(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        try:
            self.batch.restore(snapshots, seeds, self.first.layout)
        finally:
            for env, game in zip(self._envs_so_far(), self._games, strict=False):
                env.game = game

    def advance(self, actions: Any) -> list[int] | None:
        return self.batch.step(actions)

    def restart(self, ended: list[int]) -> list[Any]:
        last = self.reader.read_each(ended)
        for slot in ended:
            self.batch.reset(slot, None)
        return last

    def observe(self) -> Any:
        if self.first.render_mode == "human":
            self.first.render()
        return self.reader.read()

    def infos(self, slots: Sequence[int]) -> list[dict[str, Any]]:
        return [self.first.info_of(self._games[slot]) for slot in slots]

    def step_infos(self, timeout_key: str) -> list[dict[str, Any]]:
        batch = self.batch
        if self.first.info_mode != NUMERIC:
            return batch.infos(timeout_key)
        infos = self.infos(range(self.count))
        for slot, info in enumerate(infos):
            info[timeout_key] = batch.truncated[slot] > batch.terminated[slot]
        return infos

    def masks(self) -> NDArray[np.bool_]:
        own = copy_of(self.batch.masks(), np.bool_).reshape(self.count, -1)
        return self.first.action_map.masks(own)

    def each(
        self, function: Callable[[NinjaEnv, Any], Any], slots: Sequence[int], values: Sequence[Any]
    ) -> list[Any]:
        envs = self.envs
        return [function(envs[slot], value) for slot, value in zip(slots, values, strict=True)]

    def configure(self, rules: Mapping[str, Any]) -> None:
        self.checked_change(rules)()

    def checked_change(self, rules: Mapping[str, Any]) -> Callable[[], None]:
        """Check what `configure` was given, and return a function that makes the change."""
        rules = dict(rules)
        limit = self._checked_limit(rules.pop(STEP_LIMIT, self.batch.step_limit))
        # Envs nearly always share their rules, and a level set must not be read for each.
        results: dict[tuple[Rules, RewardTable], tuple[Rules, RewardTable]] = {}
        checked = []
        for env in self.envs if rules else ():
            present = env.game.next_rules, env.game.ledger.next_table
            if present not in results:
                results[present] = env.checked_rules(rules)
            checked.append((env.game, results[present]))

        def change() -> None:
            if limit != self.batch.step_limit:
                for env in self._envs_so_far():
                    env.stated_limit = NO_LIMIT if limit == NO_STEP_LIMIT else limit
            self.batch.step_limit = limit
            for game, changed in checked:
                game.configure(*changed)

        return change

    def close(self) -> None:
        for env in self._envs_so_far():
            env.close()

    def _envs_so_far(self) -> list[NinjaEnv]:
        envs: list[NinjaEnv] = vars(self).get("_envs", [self.first])
        return envs

    def _checked_limit(self, max_episode_steps: Any) -> int | None:
        limit = self.first.preset.step_limit(max_episode_steps)
        return NO_STEP_LIMIT if limit == NO_LIMIT else limit


def _choose(env: NinjaEnv, keywords: dict[str, Any]) -> None:
    env.game.next_level_keywords = keywords


def copy_of(column: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """A new array with the contents of one of the batch's columns."""
    return np.frombuffer(bytearray(column), dtype)
