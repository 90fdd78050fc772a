"""Reading the weights that a run starts from."""

from __future__ import annotations

from pathlib import Path

from ninja_agents.extras import require_extra
from ninja_agents.trained import LAST_WEIGHTS, PRETRAINED, Weights, pretrained_path
from ninja_agents.training.task import Task
from ninja_env import SettingError
from ninja_env.engine import brief


def read_start(name: str, env_id: str) -> Weights:
    """Read ``pretrained``, a run folder, a weights file, or a ``model.zip`` that `train` wrote."""
    path = pretrained_path(Task.find(env_id).preset.id) if name == PRETRAINED else Path(name)
    if path.is_dir():
        path /= LAST_WEIGHTS
    if not path.is_file():
        raise SettingError(
            f"init={brief(name)} is not a trained agent for {env_id}: give a run folder, its "
            f".safetensors file or model.zip, or {PRETRAINED} for one of our ids."
        )
    if path.suffix.lower() != ".zip":
        return Weights.load(path)
    require_extra("train")
    from ninja_agents.trained.zipped import weights_in

    return weights_in(path, env_id)
