"""The Gymnasium layer: the env, the vector env, the observation modes and the ids."""

from ninja_env.envs.env import NinjaEnv, Snapshot
from ninja_env.envs.layout import Layout
from ninja_env.envs.vector import NinjaVectorEnv

__all__ = ["Layout", "NinjaEnv", "NinjaVectorEnv", "Snapshot"]
