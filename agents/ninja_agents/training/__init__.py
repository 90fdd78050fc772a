"""PPO training that survives interruption. docs/training.md is the manual."""

from ninja_agents.training.config import TrainConfig
from ninja_agents.training.envs import EnvFactory
from ninja_agents.training.folder import RunFolder
from ninja_agents.training.hooks import Hooks, Rollout
from ninja_agents.training.runs import begun_seeds, resume, seed_folder, train, train_seeds
from ninja_agents.training.team import TrainingStopped, follows_torchrun

__all__ = [
    "Hooks",
    "Rollout",
    "RunFolder",
    "TrainConfig",
    "TrainingStopped",
    "resume",
    "train",
    "train_seeds",
]
