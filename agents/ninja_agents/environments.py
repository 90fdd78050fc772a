"""Making the envs that agents train on, and checking the keywords for them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ninja_agents.extras import require_extra
from ninja_env.engine import known_names
from ninja_env.envs import DEFAULT_ID, STEP_LIMIT, keywords_of, self_contained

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

    At its first reset, env ``i`` is seeded with ``seed + i``. The envs are spread over
    ``workers`` processes, of which this is one.
    """
    require_extra("train")
    from ninja_agents.vec_env import NinjaVecEnv

    limit = settings.pop(STEP_LIMIT, None)
    env = NinjaVecEnv(n_envs, limit, workers=workers, preset=env_id, **settings)
    if seed is not None:
        env.seed(seed)
    return env


def portable_settings(env_id: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Check the names of some env keywords, and replace a level's path with the level's text.

    The result works on another machine, which would not find the file. Only the id's keywords and
    the step limit are allowed, since any other name could reach a parameter of ``gym.make``.
    """
    known_names("keyword", settings, [*keywords_of(env_id), STEP_LIMIT])
    return self_contained(env_id, settings)
