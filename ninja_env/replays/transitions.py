"""An episode's steps, as a learner takes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import gymnasium as gym


class Transition(NamedTuple):
    """One step. ``info`` belongs to ``observation``, and ``next_info`` to ``next_observation``."""

    observation: Any
    action: int
    reward: float
    next_observation: Any
    terminated: bool
    truncated: bool
    info: dict[str, Any]
    next_info: dict[str, Any]


def transitions_of(
    env: gym.Env[Any, Any], seed: int, actions: Sequence[int]
) -> Iterator[Transition]:
    """Play one episode's actions. If they run out before it ends, the last step is truncated."""
    observation, info = env.reset(seed=seed)
    for step, action in enumerate(actions, 1):
        after, reward, terminated, truncated, next_info = env.step(action)
        truncated = truncated or (step == len(actions) and not terminated)
        yield Transition(
            observation, action, float(reward), after, terminated, truncated, info, next_info
        )
        observation, info = after, next_info
