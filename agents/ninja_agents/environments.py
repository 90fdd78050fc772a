"""Making the envs that agents train on, and checking their keywords."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ninja_agents.extras import require_extra
from ninja_env.engine import MAX_SEED, known_names, whole_number
from ninja_env.envs import (
    DEFAULT_ID,
    PRESETS,
    STEP_LIMIT,
    Preset,
    keywords_of,
    register_presets,
    self_contained,
)

if TYPE_CHECKING:
    from ninja_agents.vec_env import NinjaVecEnv


def make_vec_env(
    env_id: str = DEFAULT_ID,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    workers: int = 1,
    **settings: Any,
) -> NinjaVecEnv:
    """Make the native Stable-Baselines3 vector env.

    At its first reset, env ``i`` is seeded with ``seed * 2**20 + i``, so different seeds share no
    levels. The envs are spread over ``workers`` processes, of which this is one.
    """
    require_extra("train")
    from ninja_agents.vec_env import NinjaVecEnv

    limit = settings.pop(STEP_LIMIT, None)
    env = NinjaVecEnv(n_envs, limit, workers=workers, preset=env_id, **settings)
    if seed is not None:
        env.own_seed = whole_number("seed", seed, 0, MAX_SEED)
        env.seed(seed)
    return env


def make_known(preset: Preset) -> None:
    """Register an id in a worker, with the very classes that came with its job."""
    PRESETS[preset.id] = preset
    register_presets()


def portable_settings(env_id: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Check the names of some env keywords, and replace a level's path with the level's text.

    The result works on another machine, which would not find the file. Only the id's keywords and
    the step limit are allowed, since any other name could reach a parameter of ``gym.make``.
    """
    known_names("keyword", settings, [*keywords_of(env_id), STEP_LIMIT])
    return self_contained(env_id, settings)
