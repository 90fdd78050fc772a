"""Reading a trained agent from a run folder or a file."""

from __future__ import annotations

import json
from pathlib import Path

from ninja_agents.agent_source import AgentSource
from ninja_agents.extras import require_extra
from ninja_agents.trained import OWN, Weights, WeightsSource
from ninja_agents.training.config import method_of
from ninja_agents.training.folder import RunFolder
from ninja_env import SettingError
from ninja_env.files import fingerprint_of


def read_trained(name: str, path: Path) -> AgentSource:
    """Read the last weights of a run folder, or a weights file."""
    folder = RunFolder(path if path.is_dir() else path.parent)
    if path.is_dir() and not folder.last_weights.exists():
        runs = sorted(str(run.parent) for run in path.glob(f"*/{folder.last_weights.name}"))
        fix = f"name a run in it, such as {runs[0]}" if runs else "give a folder that `train` wrote"
        raise SettingError(f"{path} has no {folder.last_weights.name}: {fix}.")
    file = folder.last_weights if path.is_dir() else path
    weights = Weights.load(file)
    if weights.network.kind == OWN:
        raise SettingError(
            f"{name} has its own network, whose code is not among the weights: give its run's "
            f"{folder.model.name}. Opening that can run code."
        )
    if weights.network.sees_pixels:
        require_extra("train")
    is_of_run = path in (folder.path, folder.last_weights, folder.best_weights)
    return WeightsSource(
        name=name,
        observation=weights.network.observation,
        method=_method(weights),
        training_seed=_training_seed(weights),
        curve=folder.read_curve() if is_of_run else (),
        fingerprint=fingerprint_of(file.read_bytes()),
        weights=weights,
    )


def _method(weights: Weights) -> str | None:
    """Return a key that is equal for runs that differ only in their training seed."""
    config = weights.training.get("config")
    if not isinstance(config, dict):
        return None
    # The best weights of a run are comparable with the best of another. Its last weights are
    # comparable only with weights that were trained for as many steps.
    is_best = weights.training.get("kept_as") == "best"
    moment = "best" if is_best else weights.training.get("steps")
    return json.dumps([method_of(config), moment], sort_keys=True)


def _training_seed(weights: Weights) -> int | None:
    config = weights.training.get("config")
    seed = config.get("seed") if isinstance(config, dict) else None
    return seed if isinstance(seed, int) else None
