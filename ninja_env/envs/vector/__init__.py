"""Many envs of one id, stepped together in one process or in several."""

from ninja_env.envs.vector.env import NinjaVectorEnv, make_batch
