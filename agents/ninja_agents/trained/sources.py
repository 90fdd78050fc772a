"""Building an agent from its weights."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ninja_agents.agent import Agent, each_env
from ninja_agents.agent_source import AgentSource
from ninja_agents.trained.numpy_agent import NumpyAgent
from ninja_agents.trained.weights import Weights
from ninja_env import SettingError

PRETRAINED = "pretrained"


@dataclass(frozen=True, kw_only=True)
class WeightsSource(AgentSource):
    """A trained agent that was read from a weights file."""

    weights: Weights = field(repr=False)

    def build(self, env: Any) -> Agent:
        self._require_fit(env)
        try:
            if not self.weights.network.sees_pixels:
                return NumpyAgent(env, self.weights)
            from ninja_agents.trained.torch_agent import TorchAgent

            return TorchAgent.from_weights(env, self.weights)
        except SettingError as error:
            raise SettingError(f"{self.name} is damaged ({error}): copy it again.") from None

    def _require_fit(self, env: Any) -> None:
        network = self.weights.network
        obs_mode, layout = each_env(env, "obs_mode")[0], each_env(env, "layout")[0]
        differences = layout.differences(network.layout)
        if layout.hide != network.layout.hide:
            differences = f"hide={list(network.layout.hide)} instead of {list(layout.hide)}"
        if obs_mode != network.obs_mode:
            differences = f"obs_mode {network.obs_mode} instead of {obs_mode}"
        if differences:
            raise SettingError(
                f"{self.name} does not fit this {each_env(env, 'preset')[0].id}. It was trained on "
                f"{self.weights.env_id} with {differences}: use an env with those."
            )


def pretrained_path(env_id: str) -> Path:
    """Return the path of an id's shipped weights. Not every id has such a file."""
    return Path(__file__).with_name(env_id.replace("/", "-") + ".safetensors")
