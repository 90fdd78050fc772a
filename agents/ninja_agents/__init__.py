"""Agents for ninja-env: baselines, PPO training and evaluation. Only training needs torch."""

from ninja_agents.environments import make_vec_env
from ninja_agents.sources import load

__all__ = ["load", "make_vec_env"]
