"""What the Gymnasium and the Stable-Baselines3 vector envs share: checked use of one `Batch`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from numpy.typing import NDArray

from ninja_env.engine import MAX_SEED, NO_STEP_LIMIT, Batch, SettingError, brief, whole_number
from ninja_env.envs.env import NinjaEnv, checked_seed
from ninja_env.envs.observers import ObservationReader
from ninja_env.envs.presets import NO_LIMIT

MAX_ENVS = 1_000_000


class EnvBatch:
    """Many envs of one id, stepped by the engine's batch loop.

    Attributes:
        envs: A `NinjaEnv` over each game, for everything but stepping and resetting.
        batch: The engine's loop and its latest results.
    """

    def __init__(self, num_envs: Any, max_episode_steps: Any, /, **settings: Any) -> None:
        count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        first = NinjaEnv(**settings)
        limit = first.preset.step_limit(max_episode_steps)
        self.envs = [first, *(first.sibling() for _ in range(count - 1))]
        self.reader = ObservationReader(first.observer, count)
        games = [env.game for env in self.envs]
        self.batch = Batch(games, self.reader.buffer, NO_STEP_LIMIT if limit == NO_LIMIT else limit)
        self._started = False

    def reset(self, seeds: Sequence[Any], slots: Sequence[int] | None = None) -> None:
        """Reset every env, or only some, each with its own entry of ``seeds``."""
        if len(seeds) != len(self.envs):
            raise SettingError(f"seed={brief(seeds)}: give one for each of {len(self.envs)} envs.")
        checked = [checked_seed(seed) for seed in seeds]
        if slots is not None and len(slots) < len(self.envs) and not self._started:
            raise ResetNeeded("Reset all the envs once before resetting only some.")
        entropy, _ = np_random()
        for slot in range(len(self.envs)) if slots is None else slots:
            self.batch.reset(slot, self.envs[slot].seed_to_start(checked[slot], entropy))
        self._started = True

    def seeds_from(self, seed: Any) -> list[int | None]:
        """``seed + i`` for env ``i``, or ``None`` for each."""
        count = len(self.envs)
        if seed is None:
            return [None] * count
        first = whole_number("seed", seed, 0, MAX_SEED - count + 1)
        return list(range(first, first + count))

    def step(self, actions: Any) -> list[int]:
        """Step the envs, resetting those that had ended. Return the slots that end now."""
        self.require_reset()
        ended = None
        is_row = type(actions) is np.ndarray and actions.shape == (len(self.envs),)
        if is_row and actions.dtype.kind in "iu":
            ended = self.batch.step(np.ascontiguousarray(actions, np.int64))
        if ended is None:
            ended = self.batch.step(self._checked(actions))
        assert ended is not None
        return ended

    def restart(self, ended: list[int]) -> list[Any]:
        """Start the next episode in these slots, and return their last observations."""
        last = self.reader.read_each(ended)
        for slot in ended:
            self.batch.reset(slot, None)
        return last

    def observe(self) -> Any:
        """The batch of observations. In human mode, this also shows the first env."""
        if self.envs[0].render_mode == "human":
            self.envs[0].render()
        return self.reader.read()

    def configure(self, rules: Mapping[str, Any]) -> None:
        """Change the rules of every env, or of none if any of them refuses."""
        checked = [env.checked_rules(rules) for env in self.envs]
        for env, changed in zip(self.envs, checked, strict=True):
            env.game.configure(changed)

    def require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("There are no games yet: call reset() before step().")

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _checked(self, actions: Any) -> list[int]:
        """Check one by one, for a message that names the bad action. No game has moved yet."""
        count, last = len(self.envs), len(self.envs[0].layout.actions) - 1
        listed = actions.tolist() if hasattr(actions, "tolist") else actions
        if not isinstance(listed, Sequence) or len(listed) != count:
            raise SettingError(f"actions={brief(actions)}: give one for each of {count} envs.")
        return [whole_number(f"actions[{slot}]", one, 0, last) for slot, one in enumerate(listed)]


def copy_of(column: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """A new array with the contents of one of the batch's columns."""
    return np.frombuffer(bytearray(column), dtype)
