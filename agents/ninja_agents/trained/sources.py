from __future__ import annotations

from pathlib import Path

from ninja_agents.sources import AgentSource


def pretrained_path(env_id: str) -> Path:
    return Path(__file__).with_name(env_id.replace("/", "-") + ".safetensors")


def read_trained(name: str, path: Path) -> AgentSource:
    raise NotImplementedError
