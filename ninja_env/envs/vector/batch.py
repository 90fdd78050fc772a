"""What the Gymnasium and the Stable-Baselines3 vector envs share: checked use of their games."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ninja_env.engine import (
    MAX_SEED,
    Batch,
    SettingError,
    Snapshot,
    brief,
    checked_seed,
    whole_number,
)
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.observers import pick
from ninja_env.envs.vector.share import Share


class EnvBatch:
    """Many envs of one id, all in this process. It checks the input before any game moves.

    Attributes:
        first: The first env.
        count: The number of envs.
    """

    def __init__(self, share: Share, count: int) -> None:
        self.first = share.first
        self.count = count
        self._own = share
        self._started = False

    @cached_property
    def batch(self) -> Batch:
        """The engine's loop and its latest results."""
        return self._own.batch

    @property
    def envs(self) -> list[NinjaEnv]:
        """A `NinjaEnv` over each game, for everything but stepping and resetting."""
        return self._own.envs

    def reset(
        self, seeds: Sequence[int | None], slots: Sequence[int] | None = None, levels: Any = None
    ) -> None:
        """Reset every env, or only some, each with its own entry of `seeds_from`."""
        if slots is None:
            slots = range(self.count)
        if len(slots) < self.count and not self._started:
            raise ResetNeeded("Reset all the envs once before resetting only some.")
        self.set_next_levels(levels, slots)
        self._ask_about("start", slots, [seeds[slot] for slot in slots])
        self._started = True

    def step(self, actions: Any) -> list[int]:
        """Step the envs, resetting those that had ended. Return the slots that end now."""
        self.require_reset()
        action_map = self.first.action_map
        is_row = type(actions) is np.ndarray and actions.shape == (self.count,)
        if is_row and actions.dtype.kind in "iu":
            own = action_map.row_for_game(np.ascontiguousarray(actions, np.int64))
            if (ended := self._advance(own)) is not None:
                return ended
        # One by one, for a message that names a bad action. No game has moved yet.
        last, listed = len(action_map.to_game) - 1, enumerate(self.one_each("actions", actions))
        return self.step(np.array([whole_number(f"actions[{at}]", x, 0, last) for at, x in listed]))

    def restart(self, ended: list[int]) -> list[Any]:
        """Start the next episode in these slots, and return their last observations."""
        last = self._own.restart(ended)
        return [pick(last, index) for index in range(len(ended))]

    def observe(self) -> Any:
        """The batch of observations. In human mode, this also shows the first env."""
        return self._own.observe()

    def infos(self, slots: Sequence[int]) -> list[dict[str, Any]]:
        """The ``info`` of some games."""
        return self._ask_about("infos", slots)

    def step_infos(self, timeout_key: str) -> list[dict[str, Any]]:
        """What `Batch.infos` gives."""
        return self._ask_all("step_infos", timeout_key)

    def masks(self) -> NDArray[np.bool_]:
        """A row of action masks for each env."""
        return self._own.masks()

    def snapshots(self) -> list[Snapshot]:
        self.require_reset()
        return self._ask_all("snapshots")

    def restore(self, snapshots: Any, seeds: list[int | None]) -> None:
        """Restore a snapshot in each env that is given one, or in none if any does not fit."""
        snapshots = self.one_each("snapshots", snapshots)
        if None in snapshots:
            self.require_reset()
        self._restore(snapshots, seeds)
        self._started = True

    def configure(self, rules: Mapping[str, Any]) -> None:
        """Change the rules, weights or step limit of every env, or of none if any refuses."""
        self._ask_all("check_rules", rules)
        self._ask_all("adopt_rules")

    def set_next_levels(self, levels: Any, slots: Sequence[int] | None = None) -> None:
        """Give each env, or each of some, its entry of a list, or none if any is unfit.

        An entry of ``None`` changes nothing. One text or path serves all the envs.
        """
        if levels is None:
            return
        if _is_rows_of_a_map(levels):
            raise SettingError(
                f"levels={brief(levels)} looks like the rows of one map, but a list has a level "
                "for each env. Join the rows with line breaks to give that map to all."
            )
        is_one = isinstance(levels, str | os.PathLike)
        levels = [levels] * self.count if is_one else self.one_each("levels", levels)
        slots = range(self.count) if slots is None else slots
        given = [slot for slot in slots if levels[slot] is not None]
        checked: dict[int, dict[str, Any]] = {}
        for slot in given:
            try:
                if id(levels[slot]) not in checked:
                    checked[id(levels[slot])] = self.first.checked_choice(levels[slot])
            except SettingError as error:
                raise SettingError(f"Env {slot}: {error}") from None
        self.each(_choose, given, [checked[id(levels[slot])] for slot in given])

    def each(
        self, function: Callable[[NinjaEnv, Any], Any], slots: Sequence[int], values: Sequence[Any]
    ) -> list[Any]:
        """``function(env, value)`` for each slot and its value, called where the env lives."""
        return self._ask_about("each", slots, [(function, value) for value in values])

    def get_attr(self, name: str, slots: Sequence[int]) -> list[Any]:
        return self.each(getattr, slots, [name] * len(slots))

    def set_attr(self, name: str, slots: Sequence[int], values: Sequence[Any]) -> None:
        self.each(lambda env, value: setattr(env, name, value), slots, values)

    def close(self) -> None:
        """Close the windows and stop the workers, if there are any."""
        self._own.close()

    def seeds_from(self, seed: Any) -> list[int | None]:
        """``seed + i`` or ``seed[i]`` for env ``i``, or ``None`` for each."""
        if seed is None:
            return [None] * self.count
        if isinstance(seed, (list, tuple, range)) or getattr(seed, "ndim", 0) == 1:
            return list(map(checked_seed, self.one_each("seed", seed)))
        first = whole_number("seed", seed, 0, MAX_SEED)
        return [each & MAX_SEED for each in range(first, first + self.count)]

    def one_each(self, name: str, values: Any) -> list[Any]:
        """A user's list or array, which must have an entry for each env."""
        listed = values.tolist() if hasattr(values, "tolist") else values
        if not isinstance(listed, Sequence) or len(listed) != self.count:
            raise SettingError(f"{name}={brief(values)}: give one for each of {self.count} envs.")
        return list(listed)

    def require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("There are no games yet: call reset() before step().")

    def _advance(self, actions: NDArray[np.int64]) -> list[int] | None:
        return self._own.batch.step(actions)

    def _restore(self, snapshots: list[Any], seeds: list[int | None]) -> None:
        self._own.restore(snapshots, seeds)

    def _ask_all(self, method: str, *arguments: Any) -> list[Any]:
        """Call a method of every `Share`, and join the lists that it returns, if any."""
        return getattr(self._own, method)(*arguments)  # type: ignore[no-any-return]

    def _ask_about(self, method: str, slots: Sequence[int], *columns: Sequence[Any]) -> list[Any]:
        """Likewise for a method that takes some slots, and lists with an entry for each."""
        return getattr(self._own, method)(slots, *columns)  # type: ignore[no-any-return]


def _is_rows_of_a_map(levels: Any) -> bool:
    return (
        isinstance(levels, list | tuple)
        and len(levels) > 1
        and all(isinstance(x, str) and "\n" not in x and not os.path.lexists(x) for x in levels)
        and "".join(levels).count("@") == 1
    )


def _choose(env: NinjaEnv, keywords: dict[str, Any]) -> None:
    env.game.next_level_keywords = keywords
