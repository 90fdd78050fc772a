"""PPO training that survives interruption. docs/training.md is the manual."""

from ninja_agents.training.config import TrainConfig
from ninja_agents.training.folder import RunFolder
from ninja_agents.training.runs import resume, train
from ninja_agents.training.seeds import train_seeds
from ninja_agents.training.stopping import TrainingStopped

__all__ = ["RunFolder", "TrainConfig", "TrainingStopped", "resume", "train", "train_seeds"]
