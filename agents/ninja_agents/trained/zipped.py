"""A model that Stable-Baselines3 saved. Only what the policy needs is read, through a `Trust`."""

from __future__ import annotations

import base64
import io
import json
import math
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector.utils import batch_space, iterate
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv, VecNormalize, unwrap_vec_normalize

from ninja_agents.agent import Agent, each_env, spaces_of
from ninja_agents.trained.network import Network
from ninja_agents.trained.policies import POLICIES, policy_keywords, tensors_of
from ninja_agents.trained.policy_agent import shapes_of
from ninja_agents.trained.record import (
    NO_STATISTICS,
    OBSERVATION_ATTRIBUTE,
    RunRecord,
    damaged_model,
)
from ninja_agents.trained.torch_agent import TorchAgent, make_policy
from ninja_agents.trained.trunk import Trunk
from ninja_agents.trained.weights import Weights
from ninja_agents.trust import UntrustedError, load_tensors_only
from ninja_env import SettingError
from ninja_env.envs import CELL_PIXELS, DISCRETE, FULL_VIEW, NinjaEnv

if TYPE_CHECKING:
    from ninja_agents.trained.loading import TrainedModel


def open_model(model: TrainedModel, env_id: str) -> tuple[Callable[[Any], Agent], dict[str, Any]]:
    """Return what builds the model's agent for an env, and the keywords of its observation."""
    data, policy = _read_policy(model)
    normalizer = _normalizer(model, policy) if model.statistics else None
    # An on-policy model keeps the raw observation only under VecNormalize, but the others always.
    is_lacking = data.get("_last_original_obs") is not None and model.statistics is None
    if is_lacking and "buffer_size" in data:
        last, space = _entry(model, data, "_last_obs"), policy.observation_space
        is_lacking = not all(map(space.contains, iterate(batch_space(space), last)))
    build = partial(_build, replace(model, archive=b""), policy, normalizer, is_lacking)
    return build, data.get(OBSERVATION_ATTRIBUTE) or _infer(policy.observation_space, env_id)


def weights_in(model: TrainedModel) -> Weights:
    """Return the weights in a model of ours. If it has no record, only its network is known."""
    data, policy = _read_policy(model)
    if model.record is not None:
        return Weights(model.record, tensors_of(policy))
    trunk = getattr(policy, "features_extractor", None)
    if not isinstance(trunk, Trunk) or data.get("_last_original_obs") is not None:
        raise SettingError(
            f"{model.trust.file} is not as `train` wrote it: give a run folder, or its weights."
        )
    algorithm = next(name for name, kind in POLICIES.items() if isinstance(policy, kind))
    obs_mode = data[OBSERVATION_ATTRIBUTE]["obs_mode"]
    network = Network(algorithm, obs_mode, trunk.encoder.layout, trunk.hidden, trunk.kind)
    return Weights(RunRecord("", {}, network, {}), tensors_of(policy))


def read_part(raw: bytes, name: str) -> Any:
    """Return a model's ``data`` as JSON gives it, or the tensors of a part such as ``policy``."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if name == "data":
            return json.loads(archive.read(name))
        return load_tensors_only(archive.read(f"{name}.pth"))


def _entry(model: TrainedModel, data: dict[str, Any], key: str) -> Any:
    pickled = data[key].get(":serialized:")
    return data[key] if pickled is None else model.trust.loads(base64.b64decode(pickled))


def _read_policy(model: TrainedModel) -> tuple[dict[str, Any], Any]:
    try:
        data, keywords = read_part(model.archive, "data"), None
        if model.record is not None and model.record.own_code.features_extractor:
            with suppress(SettingError):  # Only the pickle can then give the network.
                keywords = policy_keywords(model.record.network, model.extractor())
        entry = partial(_entry, model, data)
        kind, both_spaces = entry("policy_class"), map(entry, ("observation_space", "action_space"))
        if not issubclass(kind, BasePolicy):
            raise TypeError(kind)
        policy = make_policy(kind, *both_spaces, keywords or entry("policy_kwargs"))  # type: ignore[call-arg]
        policy.load_state_dict(read_part(model.archive, "policy"))
    except UntrustedError:
        raise
    except Exception as error:  # Unpickling can raise anything.
        raise damaged_model(model.trust.file, error) from error
    return data, policy


def _normalizer(model: TrainedModel, policy: Any) -> Callable[[Any], Any]:
    """Return the function that scales a batch of observations, as training did at its end."""
    file = model.trust.file
    try:
        state = vars(model.trust.loads(model.statistics or b""))
        shapes = shapes_of(state["observation_space"])
    except UntrustedError:
        raise
    except Exception as error:  # Unpickling can raise anything.
        raise SettingError(
            f"{file}: the statistics are cut short, or are not from VecNormalize.save "
            f"({type(error).__name__}). Copy them again."
        ) from error
    if shapes != shapes_of(policy.observation_space):
        raise SettingError(
            f"{file}: the statistics are for observations of shape {shapes}, and the model reads "
            f"{shapes_of(policy.observation_space)}. Give those that were saved with it."
        )
    return partial(_normalized, state)


def _normalized(state: dict[str, Any], obs: Any) -> Any:
    """A `VecNormalize` that was unpickled cannot be pickled again, so only its fields are kept."""
    statistics = object.__new__(VecNormalize)
    vars(statistics).update(state)
    return statistics.normalize_obs(obs)


def _build(model: TrainedModel, policy: Any, normalizer: Any, is_lacking: bool, env: Any) -> Agent:
    file = model.trust.file
    is_normalized = isinstance(env, VecEnv) and unwrap_vec_normalize(env) is not None
    if is_normalized and normalizer is not None:
        raise SettingError(f"This env is normalized already: give {file} without its statistics.")
    if is_lacking and not is_normalized:
        raise SettingError(
            f"{file} was trained under VecNormalize, and needs what VecNormalize.save wrote: write "
            f"{file}:stats.pkl, with that file's name. If only the rewards were normalized, write "
            f"{file}:{NO_STATISTICS}."
        )
    theirs = _describe(policy.observation_space, policy.action_space)
    if theirs != (ours := _describe(*spaces_of(env))):
        raise SettingError(
            f"{file} was trained on {theirs}, but {each_env(env, 'preset')[0].id} has {ours}: use "
            "the id, obs_mode, view and hide that it was trained on. If it needs a wrapper such as "
            "VecFrameStack, give a module:callable that does the same."
        )
    return TorchAgent(env, policy, normalizer)


def _describe(observations: Any, actions: Any) -> str:
    if isinstance(observations, Discrete):
        return f"{observations.n} states and {actions} actions"
    # All our spaces have bounds, so one without them comes from a wrapper.
    unbounded = "unbounded " * bool(np.isinf(getattr(observations, "low", 0)).any())
    return f"{unbounded}observations of shape {shapes_of(observations)} and {actions} actions"


def _infer(space: Any, env_id: str) -> dict[str, Any]:
    """Work out the ``obs_mode`` and ``view`` that give an observation space.

    If the size could be either a window or the full map, ``view`` is left for the user to set.
    """
    if isinstance(space, Discrete):
        return {"obs_mode": DISCRETE}
    layout = NinjaEnv(env_id, obs_mode="grid", view=FULL_VIEW).layout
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
