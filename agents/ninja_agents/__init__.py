"""Agents for ninja-env: baselines, PPO training and evaluation. Only training needs torch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ninja_agents.extras import require_extra
from ninja_agents.sources import load
from ninja_env.envs import DEFAULT_ID

if TYPE_CHECKING:
    from ninja_agents.vec_env import NinjaVecEnv

__all__ = ["load", "make_vec_env"]


def make_vec_env(
    env_id: str = DEFAULT_ID, n_envs: int = 1, seed: int | None = None, **settings: Any
) -> NinjaVecEnv:
    """The native Stable-Baselines3 vector env. Its first reset gives env ``i`` ``seed + i``."""
    require_extra("train")
    from ninja_agents.vec_env import NinjaVecEnv

    limit = settings.pop("max_episode_steps", None)
    env = NinjaVecEnv(n_envs, limit, preset=env_id, **settings)
    if seed is not None:
        env.seed(seed)
    return env
