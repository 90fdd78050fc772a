"""The native Gymnasium vector env."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ninja_env.engine import DIED, WON, SettingError, Snapshot, brief, whole_number
from ninja_env.envs.env import NinjaEnv, level_in
from ninja_env.envs.gym_make import NO_LIMIT, STEP_LIMIT, with_plain_keywords
from ninja_env.envs.layout import copy_of
from ninja_env.envs.observers.numeric_info import NUMERIC
from ninja_env.envs.vector.batch import EnvBatch
from ninja_env.envs.vector.share import Share

MAX_ENVS = 1_000_000

_DISABLED, _SAME_STEP = AutoresetMode.DISABLED, AutoresetMode.SAME_STEP  # An enum is slow to read.
_VECTOR_KEYWORDS = ("num_envs", "vectorization_mode", "autoreset_mode", "workers")


class NinjaVectorEnv(VectorEnv[Any, Any, Any]):
    """What ``gym.make_vec`` returns. It equals a `SyncVectorEnv` step for step, only faster."""

    _spec: EnvSpec | None = None

    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        workers: int = 1,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self._env_batch = make_batch(num_envs, workers, max_episode_steps, **settings)
        first = self._env_batch.first
        self.num_envs = self._env_batch.count
        self._is_numeric = first.info_mode == NUMERIC
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._score_names = first.game.score_names
        self.metadata = {**NinjaEnv.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = first.render_mode
        self.single_observation_space = first.observation_space
        self.single_action_space = first.action_space
        self.action_space = batch_space(first.action_space, self.num_envs)

    @property
    def spec(self) -> EnvSpec | None:
        """What ``gym.make_vec`` was asked for, in values that survive ``to_json()``."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and with_plain_keywords(spec, self._env_batch.first.settings)

    @property
    def envs(self) -> list[NinjaEnv]:
        """Each game's `NinjaEnv`, for `dungeon`, `snapshot` and the like. Do not step them."""
        return self._env_batch.envs

    @functools.cached_property
    def observation_space(self) -> Space[Any]:  # type: ignore[override]
        """Made on first use, since its bounds take about as much memory as the games."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Reset env ``i`` with ``seed + i`` or ``seed[i]``; only some if given a ``reset_mask``.

        The option ``level`` is what `set_next_levels` takes.
        """
        mask = self._everyone
        if isinstance(options, Mapping):
            options = dict(options)
            mask = self._checked_mask(options.pop("reset_mask", mask))
        slots = np.flatnonzero(mask).tolist()
        seeds = self._env_batch.seeds_from(seed)
        self._env_batch.reset(seeds, slots, level_in(options))
        if np.ndim(seed) == 0:  # type: ignore[arg-type]
            super().reset(seed=seeds[0])
        infos: dict[str, Any] = {}
        for slot, info in zip(slots, self._env_batch.infos(slots), strict=True):
            self._add_info(infos, info, slot)
        return self._env_batch.observe(), infos

    def step(
        self, actions: Any
    ) -> tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Take one action in every env."""
        env_batch = self._env_batch
        if self.autoreset_mode is _DISABLED:
            self._require_running()
        ended = env_batch.step(actions)
        batch = env_batch.batch
        rewards = copy_of(batch.rewards, float)
        terminated = copy_of(batch.terminated, bool)
        truncated = copy_of(batch.truncated, bool)
        infos: dict[str, Any] = {}
        if ended and self.autoreset_mode is _SAME_STEP:
            last_infos = env_batch.infos(ended)
            for slot, info, obs in zip(ended, last_infos, env_batch.restart(ended), strict=True):
                self._add_info(infos, {"final_obs": obs, "final_info": info}, slot)
        elif ended and not self._is_numeric:
            infos = self._endings([slot for slot in ended if terminated[slot]], terminated)
        if self._is_numeric:
            return env_batch.observe(), rewards, terminated, truncated, self._numeric() | infos
        infos["seed"] = copy_of(batch.seeds, np.int64)
        infos["is_success"] = copy_of(batch.won, bool)
        infos["_seed"] = self._everyone.copy()
        infos["_is_success"] = self._everyone.copy()
        if self._score_names:
            scores = copy_of(batch.scores, np.int64).reshape(-1, self.num_envs)
            masks = self._everyone[None].repeat(len(scores), 0)
            infos.update(zip(self._score_names, scores, strict=False))
            infos.update(zip(_mask_keys(self._score_names), masks, strict=False))
        for key, values in batch.added_infos().items():
            self._add_column(infos, key, values)
        return env_batch.observe(), rewards, terminated, truncated, infos

    def set_next_levels(self, levels: Any) -> None:
        """Have each env play its entry of a list in its next episode. ``None`` changes nothing."""
        self._env_batch.set_next_levels(levels)

    def snapshot(self) -> list[Snapshot]:
        """A snapshot of each env. Any env of this kind can restore it, single or not."""
        return self._env_batch.snapshots()

    def restore(
        self, snapshots: Sequence[Snapshot | None], seed: int | Sequence[int | None] | None = None
    ) -> None:
        """Put each env in its snapshot's state, or leave it as it is for ``None``.

        With a seed, env ``i`` gets new dice from ``seed + i`` or ``seed[i]``.
        """
        self._env_batch.restore(snapshots, self._env_batch.seeds_from(seed))

    def observe(self) -> Any:
        """The current observations, as after a `restore`."""
        self._env_batch.require_reset()
        return self._env_batch.observe()

    def render(self) -> tuple[Any, ...]:
        """Each env's frame. In human mode the window shows the first env."""
        return self.call("render") if self.render_mode != "human" else (self.envs[0].render(),)

    def configure(self, **rules: Any) -> None:
        """Change the rules, ``rewards`` or ``max_episode_steps`` from each game's next reset on."""
        self._env_batch.configure(rules)

    def action_masks(self) -> NDArray[np.bool_]:
        """A row of masks for each env."""
        return self._env_batch.masks()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each env, or read an attribute."""
        if name == "spec" and self.spec is not None:
            return tuple(self._single_spec(self.spec) for _ in range(self.num_envs))

        def call_one(env: NinjaEnv, name: str) -> Any:
            found = getattr(env, name)
            return found(*args, **kwargs) if callable(found) else found

        return tuple(self._env_batch.each(call_one, range(self.num_envs), [name] * self.num_envs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute of each env. As in Gymnasium's vector envs, a method is called."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each env, from a list or tuple or to one value."""
        if not isinstance(values, (list, tuple)):
            values = [values] * self.num_envs
        batch = self._env_batch
        batch.set_attr(name, range(self.num_envs), batch.one_each("values", values))

    def close_extras(self, **kwargs: Any) -> None:
        # Gymnasium 1.2 also closes an env whose constructor has failed.
        if hasattr(self, "_env_batch"):
            self._env_batch.close()

    def _single_spec(self, spec: EnvSpec) -> EnvSpec:
        """The spec that ``gym.make`` would give one of the envs."""
        keywords = {key: each for key, each in spec.kwargs.items() if key not in _VECTOR_KEYWORDS}
        limit = keywords.pop(STEP_LIMIT, None) or spec.max_episode_steps
        stated = None if limit == NO_LIMIT else limit
        spec = replace(spec, kwargs=keywords, max_episode_steps=stated)
        return self._env_batch.first.as_spec(spec)

    def _numeric(self) -> dict[str, Any]:
        """What `VectorEnv._add_info` would make of every env's numeric ``info``."""
        rows = self._env_batch.infos(range(self.num_envs))
        keys = tuple(rows[0])
        columns = map(np.array, zip(*(row.values() for row in rows), strict=True))
        masks = self._everyone[None].repeat(len(keys), 0)
        return dict(zip((*keys, *_mask_keys(keys)), (*columns, *masks), strict=True))

    def _endings(self, slots: list[int], terminated: NDArray[np.bool_]) -> dict[str, Any]:
        """What `VectorEnv._add_info` would make of the ``info`` that these games end with."""
        if not slots:
            return {}
        batch, ledger = self._env_batch.batch, self._env_batch.first.game.ledger
        terms = ledger.table.names
        outcomes = np.empty(self.num_envs, object)
        for slot in slots:
            outcomes[slot] = WON if batch.won[slot] else DIED
        # One array for many columns is several times cheaper than one each.
        outcome_mask, totals_mask, *masks = terminated[None].repeat(len(terms) + 2, 0)
        columns = copy_of(batch.reward_totals(slots), np.float64).reshape(len(terms), -1)
        totals = dict(zip((*terms, *_mask_keys(terms)), (*columns, *masks), strict=True))
        for term in ledger.added_terms:  # As in `Ledger.totals`
            if term in totals and not np.count_nonzero(totals[term]):
                del totals[term], totals[f"_{term}"]
        return {
            "outcome": outcomes,
            "_outcome": outcome_mask,
            "reward_totals": totals,
            "_reward_totals": totals_mask,
        }

    def _add_column(self, infos: dict[str, Any], key: str, values: list[Any]) -> None:
        """Do what `VectorEnv._add_info` would with each value, but plain ones all at once."""
        kinds = set(map(type, values))
        if len(kinds) == 1 and kinds <= {bool, int, float, str}:
            infos[key] = np.array(values, object if str in kinds else None)
            infos[f"_{key}"] = self._everyone.copy()
            return
        for slot, value in enumerate(values):
            if value is not None:
                self._add_info(infos, {key: value}, slot)

    def _require_running(self) -> None:
        self._env_batch.require_reset()
        if ended := self._env_batch.batch.ended():
            raise ResetNeeded(
                f"Envs {brief(ended)} have ended and autoreset is disabled: "
                "call reset(options={'reset_mask': ended}) before the next step()."
            )

    def _checked_mask(self, mask: Any) -> NDArray[np.bool_]:
        try:
            array = np.asarray(mask)
        except ValueError:  # ragged
            array = np.empty(0)
        if array.shape != (self.num_envs,) or array.dtype != np.bool_:
            raise SettingError(f"reset_mask={brief(mask)}: give {self.num_envs} booleans.")
        return array


def make_batch(num_envs: Any, workers: Any, limit: Any, /, **settings: Any) -> EnvBatch:
    """The envs of a vector env, in this many processes."""
    count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
    workers = whole_number("workers", workers, 1, count)
    if workers == 1:
        return EnvBatch(Share(count, limit, settings), count)
    from ninja_env.envs.vector.spread_batch import SpreadBatch

    return SpreadBatch(count, workers, limit, settings)


@functools.cache
def _mask_keys(keys: tuple[str, ...]) -> list[str]:
    return ["_" + key for key in keys]


def _checked_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(each.value for each in AutoresetMode)
        raise SettingError(f"autoreset_mode={brief(mode)}: use one of {choices}.") from None
