"""The Gymnasium layer: the env, the vector env, the observation modes and the ids."""

from ninja_env.envs._env import NinjaEnv, Snapshot
from ninja_env.envs._layout import Layout
from ninja_env.envs._vector import NinjaVectorEnv

__all__ = ["Layout", "NinjaEnv", "NinjaVectorEnv", "Snapshot"]
