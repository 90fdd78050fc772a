"""PPO training that survives interruption. docs/training.md is the manual."""

from ninja_agents.training.config import TrainConfig
from ninja_agents.training.config_file import read_toml
from ninja_agents.training.folder import RunFolder
from ninja_agents.training.loading import read_trained
from ninja_agents.training.runs import resume, run_training, train
from ninja_agents.training.seeds import seed_folder, train_seeds
from ninja_agents.training.stopping import TrainingStopped
from ninja_agents.training.task import Task
from ninja_agents.training.team import follows_torchrun

__all__ = ["RunFolder", "TrainConfig", "TrainingStopped", "resume", "train", "train_seeds"]
