"""The step limit. It is the one that a user or an id states, or else `Game.max_steps`.

A stated limit is kept by a `TimeLimit` wrapper, and the game's by the env itself.
"""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from ninja_env.engine import NO_STEP_LIMIT

STEP_LIMIT = "max_episode_steps"
"""Gymnasium's keyword for the step limit."""
NO_LIMIT = -1
"""Gymnasium's way to switch the step limit off."""


def first_limit(fixed: int | None, usual: int | None, keywords: dict[str, Any]) -> int | None:
    """The stated limit of an env that is being made, given its id's fixed and usual limits.

    Gymnasium keeps the limit from the env, and adds a `TimeLimit` afterwards. But the env must
    know it to pay ``timeout``, and to let it replace the game's. So it asks ``gym.make``'s frame.
    """
    is_off = isinstance(keywords.get(STEP_LIMIT), int) and keywords[STEP_LIMIT] == NO_LIMIT
    if is_off:
        del keywords[STEP_LIMIT]  # See `with_limit`.
    code, frame = inspect.unwrap(gym.envs.registration.make).__code__, inspect.currentframe()
    if not {STEP_LIMIT, "env_spec"} <= {*code.co_varnames, *code.co_cellvars}:
        raise RuntimeError(
            f"ninja-env cannot read the step limit from the gym.make of Gymnasium "
            f"{gym.__version__}: upgrade ninja-env, or install an earlier Gymnasium."
        )
    # Until it has a spec, it is only importing the module of ``module:Id``.
    while frame is not None and not (frame.f_code is code and "env_spec" in frame.f_locals):
        frame = frame.f_back
    if frame is None:
        return NO_LIMIT if is_off or usual else None
    asked: int | None = frame.f_locals[STEP_LIMIT] or frame.f_locals["env_spec"].max_episode_steps
    return asked or (NO_LIMIT if is_off or fixed else None)


def step_limit_of(env: Any) -> int:
    """The step at which an env or its wrappers end an episode, or `NO_LIMIT`."""
    if not isinstance(env, gym.Wrapper):
        return int(env.step_limit)
    inner, is_clock = step_limit_of(env.env), isinstance(env, gym.wrappers.TimeLimit)
    own: int = vars(env)["_max_episode_steps"] if is_clock else NO_STEP_LIMIT
    return inner if own >= NO_STEP_LIMIT or 0 < inner < own else own


def with_limit(spec: EnvSpec, limit: int | None, is_off: bool) -> EnvSpec:
    """A spec has no field to say that the game's limit is off, so a keyword says it."""
    keywords = {**spec.kwargs, STEP_LIMIT: NO_LIMIT} if is_off else spec.kwargs
    return replace(spec, kwargs=keywords, max_episode_steps=limit or spec.max_episode_steps)
