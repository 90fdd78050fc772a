"""PPO training that survives interruption. docs/training.md is the manual."""

from ninja_agents.training._config import TrainConfig
from ninja_agents.training._folder import RunFolder
from ninja_agents.training._runs import resume, train
from ninja_agents.training._seeds import train_seeds
from ninja_agents.training._stopping import TrainingStopped

__all__ = ["RunFolder", "TrainConfig", "TrainingStopped", "resume", "train", "train_seeds"]
