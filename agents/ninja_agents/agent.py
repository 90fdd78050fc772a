"""The base class of agents, and their access to envs and to threads."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from ninja_env.engine import SettingError, brief
from ninja_env.envs import masks_of

Prediction = tuple[NDArray[np.int64], Any]


class Appraisal(NamedTuple):
    """A trained agent's action probabilities and value estimate for one observation."""

    probabilities: NDArray[np.float32]
    value: float


class Agent:
    """An agent with Stable-Baselines3's ``predict`` method, for one env or a vector env.

    Attributes:
        privileged: Whether it reads the whole map from the env, not only the observation.
        reads_masks: False if it never asks its env for action masks.
        spec: What `load` built it from, so that an evaluation can build it for its own env.
    """

    privileged = False
    reads_masks = True
    spec: Any = None

    def __init__(self, env: Any) -> None:
        self.env = env
        self.rng = np.random.default_rng()

    def seed(self, seed: int) -> None:
        """Seed the agent's own random choices."""
        self.rng = np.random.default_rng(seed)

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        """Return the action for an observation or for each in a batch, and the recurrent state.

        Without ``action_masks``, an agent that uses masks asks its env for them.
        """
        actions, state = self.act(obs, state, episode_start, deterministic, action_masks)
        batch = np.asarray(actions, np.int64)
        return batch if self.is_batch(obs) else batch.reshape(()), state

    def act(self, obs: Any, state: Any, starts: Any, greedy: bool, masks: Any) -> tuple[Any, Any]:
        """Like `predict`, but list an action for each env, even if there is only one."""
        raise NotImplementedError

    def transcript(self) -> Sequence[Mapping[str, Any]]:
        """Return what a language model was asked and replied in this episode, step by step."""
        return ()

    def close(self) -> None:
        """Stop any process that the agent has started."""

    def appraise(self, obs: Any, state: Any = None) -> Appraisal | None:
        """Return the action probabilities and value, or ``None`` if the agent has none."""
        return None

    def action_masks(self, given: Any = None) -> NDArray[np.bool_]:
        """Return the given masks, or else the env's, with one row for each env."""
        if given is not None:
            return np.atleast_2d(np.asarray(given, np.bool_))
        if isinstance(self.env, gym.Env):
            return np.atleast_2d(self.env.get_wrapper_attr("action_masks")())
        games, maps = each_env(self.env, "game"), self._action_maps
        if all(each.is_identity for each in maps):
            return masks_of(games)
        return np.concatenate([x.masks(masks_of([y])) for x, y in zip(maps, games, strict=True)])

    def is_batch(self, obs: Any) -> bool:
        """Whether ``obs`` is a batch. SB3's ``evaluate_policy`` batches even a single env."""
        key, axes = self._single_shape
        return bool(getattr(obs[key] if isinstance(obs, dict) and key else obs, "ndim", 0) > axes)

    @cached_property
    def _action_maps(self) -> list[Any]:
        return each_env(self.env, "action_map")

    @cached_property
    def _single_shape(self) -> tuple[str | None, int]:
        """The key of one part of an observation, and its number of axes when not batched.

        For a vector env the number is -1, so that every observation counts as a batch.
        """
        if not isinstance(self.env, gym.Env):
            return None, -1
        space: Any = self.env.observation_space
        key = next(iter(space)) if isinstance(space, gym.spaces.Dict) else None
        return key, len((space if key is None else space[key]).shape or ())


def each_env(env: Any, attribute: str) -> list[Any]:
    """Return an attribute of each `NinjaEnv` in a single env, or a Gymnasium or SB3 vector env."""
    if isinstance(env, gym.Env):
        return [getattr(env.unwrapped, attribute)]
    if not hasattr(env, "unwrapped"):
        raise SettingError(f"env={brief(env)}: pass an env, such as gym.make returns.")
    return list(env.unwrapped.get_attr(attribute))


def spaces_of(env: Any) -> tuple[Any, Any]:
    """Return the observation and action spaces of one env, as its outermost wrapper has them."""
    if isinstance(env, gym.vector.VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def refuse_tuple(obs: Any) -> None:
    """Explain the slip of passing all that ``reset`` or ``step`` returned."""
    if isinstance(obs, tuple):
        raise SettingError(
            "This agent got a tuple: pass only obs. reset() returns (obs, info), and step() "
            "returns (obs, reward, terminated, truncated, info)."
        )


@contextmanager
def limited_threads(
    for_torch: int = 1, pools: ThreadpoolController | None = None
) -> Iterator[None]:
    """Fix the threads, because threaded sums round differently and could change an action.

    Args:
        pools: Saves finding them again, which takes longer than a step.
    """
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) is not None:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(for_torch)
        # NumPy's idle threads would spin on the cores that torch needs.
        stack.enter_context((pools or ThreadpoolController()).limit(limits=1, user_api="blas"))
        yield


def joined(batches: Sequence[Any], join: Any = np.concatenate) -> Any:
    """Join some arrays, or the matching arrays of some dicts."""
    if isinstance(batches[0], dict):
        return {key: joined([batch[key] for batch in batches], join) for key in batches[0]}
    return join(batches)
