"""Reaching the game behind Gymnasium's wrappers."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from ninja_env.engine._checks import SettingError, brief
from ninja_env.envs._env import NinjaEnv


def ninja_env_of(env: gym.Env[Any, Any]) -> NinjaEnv:
    """The env inside any wrappers."""
    inner = getattr(env, "unwrapped", env)
    if not isinstance(inner, NinjaEnv):
        raise SettingError(f'env={brief(inner)}: pass one env, as gym.make("Ninja/Maze-v0") gives.')
    return inner
