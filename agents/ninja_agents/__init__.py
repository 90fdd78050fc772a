"""Agents for ninja-env: baselines, PPO training and evaluation. Only training needs torch."""

from ninja_agents.environments import make_vec_env
from ninja_agents.spec import load
from ninja_agents.text import ServiceError, TextAgent, TextSession

__all__ = ["ServiceError", "TextAgent", "TextSession", "load", "make_vec_env"]
