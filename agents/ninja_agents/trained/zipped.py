"""A model that Stable-Baselines3 saved. Opening one unpickles it, which can run code."""

from __future__ import annotations

import io
import math
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from stable_baselines3.common.save_util import load_from_zip_file

from ninja_agents.agent import Agent, each_env, spaces_of
from ninja_agents.agent_source import AgentSource
from ninja_agents.trained.network import PLAIN, SYMMETRIC, Network
from ninja_agents.trained.normalization import (
    normalizer,
    read_statistics,
    unused_statistics_warning,
)
from ninja_agents.trained.policies import POLICIES, tensors_of
from ninja_agents.trained.policy_agent import shapes_of
from ninja_agents.trained.torch_agent import TorchAgent, make_policy
from ninja_agents.trained.trunk import SymmetricTrunk, Trunk
from ninja_agents.trained.weights import MAX_WEIGHTS_BYTES, Weights
from ninja_env import SettingError
from ninja_env.envs import CELL_PIXELS, FULL_VIEW, NinjaEnv
from ninja_env.files import fingerprint_of, read_limited

OBSERVATION_ATTRIBUTE = "ninja_observation"
"""The attribute in which `train` records a model's ``obs_mode``, ``view`` and ``hide``.

The observation space alone does not always determine them.
"""


@dataclass(frozen=True, kw_only=True)
class ZipSource(AgentSource):
    """A trained agent that was read from an SB3 ``.zip``.

    Attributes:
        statistics: The file that ``VecNormalize.save`` wrote, if the user named one.
    """

    runs_code: ClassVar[bool] = True

    raw: bytes = field(repr=False)
    statistics: bytes | None = field(default=None, repr=False)

    @classmethod
    def read(cls, name: str, path: Path, statistics_path: str | None) -> ZipSource:
        raw = _read(path)
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(raw)) as archive:
            names = archive.namelist()
            if "data" not in names and any(each.endswith(".py") for each in names):
                raise SettingError(
                    f"{name} is an archive of Python files, and not a Stable-Baselines3 model: "
                    "unpack it, and give the agent's .py file."
                )
        statistics = None if statistics_path is None else read_statistics(path, statistics_path)
        return cls(
            name=name,
            raw=raw,
            statistics=statistics,
            fingerprint=fingerprint_of(raw, statistics or b""),
            warning=unused_statistics_warning(path) if statistics is None else "",
        )

    def hidden_fields(self, env_id: str) -> dict[str, Any]:
        data, policy = _open(self.name, self.raw)
        stated = data.get(OBSERVATION_ATTRIBUTE)
        return {"observation": stated or _infer(policy.observation_space, env_id)}

    def build(self, env: Any) -> Agent:
        _, policy = _open(self.name, self.raw)
        theirs = _describe(policy.observation_space, policy.action_space)
        ours = _describe(*spaces_of(env))
        if theirs != ours:
            raise SettingError(
                f"{self.name} was trained on {theirs}, but {each_env(env, 'preset')[0].id} has "
                f"{ours}: use the id, obs_mode, view and hide that it was trained on. If it needs "
                "a wrapper such as VecFrameStack, give a module:callable that does the same."
            )
        if self.statistics is None:
            return TorchAgent(env, policy)
        return TorchAgent(env, policy, normalizer(self.name, self.statistics, spaces_of(env)[0]))


def _read(path: Path) -> bytes:
    return read_limited(path, MAX_WEIGHTS_BYTES, "a Stable-Baselines3 model")


def weights_in(path: Path, env_id: str) -> Weights:
    """Return the weights in a model that has one of our MLPs."""
    data, policy = _open(str(path), _read(path))
    trunk = getattr(policy, "features_extractor", None)
    if not isinstance(trunk, Trunk):
        raise SettingError(
            f"{path} does not hold one of our MLPs: give a run folder, or its .safetensors file."
        )
    algorithm = next(name for name, kind in POLICIES.items() if isinstance(policy, kind))
    hidden = tuple(layer.out_features for layer in trunk.layers)
    obs_mode = data[OBSERVATION_ATTRIBUTE]["obs_mode"]
    kind = SYMMETRIC if isinstance(trunk, SymmetricTrunk) else PLAIN
    network = Network(algorithm, obs_mode, trunk.encoder.layout, hidden, kind)
    return Weights(env_id, {}, network, tensors_of(policy), {})


def _open(name: str, raw: bytes) -> tuple[dict[str, Any], Any]:
    try:
        data: Any
        data, parameters, _ = load_from_zip_file(io.BytesIO(raw), device="cpu")
        both_spaces = data["observation_space"], data["action_space"]
        policy = make_policy(data["policy_class"], *both_spaces, data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise SettingError(
            f"{name} is cut short, or is not a model that this Stable-Baselines3 can open "
            f"({type(error).__name__}): copy it again, or give a .safetensors file."
        ) from error
    return data, policy


def _describe(observations: Any, actions: Any) -> str:
    return f"observations of shape {shapes_of(observations)} and {actions} actions"


def _infer(space: Any, env_id: str) -> dict[str, Any]:
    """Work out the ``obs_mode`` and ``view`` that give an observation space.

    If the size could be either a window or the full map, ``view`` is left for the user to set.
    """
    layout = NinjaEnv(env_id, view=FULL_VIEW).layout
    shapes = shapes_of(space)
    if isinstance(shapes, dict) and len(shapes.get("grid", ())) == 1:
        mode, view = "packed", math.isqrt(shapes["grid"][0] // math.ceil(len(layout.planes) / 8))
    elif isinstance(shapes, dict):
        mode, view = "grid", shapes.get("grid", (0,))[-1]
    elif len(shapes) == 3:
        mode, view = "pixels", shapes[0] // CELL_PIXELS
    else:
        cells = max(0, math.prod(shapes) - len(layout.stats)) // len(layout.planes)
        mode, view = "flat", math.isqrt(cells)
    is_window = view >= 3 and view % 2 == 1 and view != layout.width
    return {"obs_mode": mode, "view": view} if is_window else {"obs_mode": mode}
