"""From a run folder or a file to a trained agent."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ninja_agents.agent import Agent, each_env
from ninja_agents.extras import require_extra
from ninja_agents.sources import AgentSource
from ninja_agents.trained.numpy_agent import NumpyAgent
from ninja_agents.trained.weights import Weights
from ninja_agents.training.config import method_of
from ninja_agents.training.folder import RunFolder
from ninja_env import SettingError


@dataclass(frozen=True, kw_only=True)
class WeightsSource(AgentSource):
    """The contents of a weights file."""

    weights: Weights = field(repr=False)

    def build(self, env: Any) -> Agent:
        self._require_fit(env)
        try:
            if not self.weights.network.needs_torch:
                return NumpyAgent(env, self.weights)
            from ninja_agents.trained.torch_agent import TorchAgent

            return TorchAgent.from_weights(env, self.weights)
        except SettingError as error:
            raise SettingError(f"{self.name} is damaged ({error}): copy it again.") from None

    def _require_fit(self, env: Any) -> None:
        network = self.weights.network
        obs_mode, layout = each_env(env, "obs_mode")[0], each_env(env, "layout")[0]
        differences = layout.differences(network.layout)
        if obs_mode != network.obs_mode:
            differences = f"obs_mode {network.obs_mode} instead of {obs_mode}"
        if differences:
            raise SettingError(
                f"{self.name} does not fit this {each_env(env, 'preset')[0].id}. It was trained on "
                f"{self.weights.env_id} with {differences}: use an env with those."
            )


def pretrained_path(env_id: str) -> Path:
    """Where an id's shipped weights are, if it has any."""
    return Path(__file__).with_name(env_id.replace("/", "-") + ".safetensors")


def read_trained(name: str, path: Path, env_id: str) -> AgentSource:
    """Read a run folder's last weights, a weights file, or an SB3 ``.zip``, which can run code."""
    if path.is_file() and path.suffix.lower() == ".zip":
        require_extra("train")
        from ninja_agents.trained.zipped import ZipSource

        return ZipSource.read(name, path, env_id)
    folder = RunFolder(path if path.is_dir() else path.parent)
    if path.is_dir() and not folder.last_weights.exists():
        runs = sorted(str(run.parent) for run in path.glob(f"*/{folder.last_weights.name}"))
        fix = f"name a run in it, such as {runs[0]}" if runs else "give a folder that `train` wrote"
        raise SettingError(f"{path} has no {folder.last_weights.name}: {fix}.")
    weights = Weights.load(folder.last_weights if path.is_dir() else path)
    if weights.network.needs_torch:
        require_extra("train")
    is_of_run = path in (folder.path, folder.last_weights, folder.best_weights)
    return WeightsSource(
        name=name,
        observation=weights.network.observation,
        method=_method(weights),
        training_seed=_training_seed(weights),
        curve=folder.read_curve() if is_of_run else (),
        weights=weights,
    )


def _method(weights: Weights) -> str | None:
    config = weights.training.get("config")
    if not isinstance(config, dict):
        return None
    # Best weights compare with best ones, and last ones with those that got as far.
    is_best = weights.training.get("kept_as") == "best"
    moment = "best" if is_best else weights.training.get("steps")
    return json.dumps([method_of(config), moment], sort_keys=True)


def _training_seed(weights: Weights) -> int | None:
    config = weights.training.get("config")
    seed = config.get("seed") if isinstance(config, dict) else None
    return seed if isinstance(seed, int) else None
