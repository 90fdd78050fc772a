"""A `Network` as a Stable-Baselines3 policy."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import gymnasium as gym
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, NatureCNN
from torch import nn

from ninja_agents.trained.network import MASKABLE, PPO, RECURRENT, Network
from ninja_agents.trained.symmetry import SymmetryEncoder, feature_orders
from ninja_agents.trained.weights import Weights
from ninja_env.envs import Layout


class Trunk(BaseFeaturesExtractor):
    """The MLP that the actor and the critic share. A `SymmetryEncoder` makes its inputs."""

    gains: torch.Tensor
    orders: torch.Tensor

    def __init__(self, space: gym.Space[Any], layout: Layout, hidden: tuple[int, ...]) -> None:
        super().__init__(space, hidden[-1])
        self.encoder = SymmetryEncoder(layout)
        widths = (len(self.encoder.gains), *hidden)
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in pairwise(widths))
        self.register_buffer("gains", torch.from_numpy(self.encoder.gains), persistent=False)
        self.register_buffer(
            "orders", torch.from_numpy(feature_orders(hidden[-1])), persistent=False
        )

    def forward(self, observations: Any) -> torch.Tensor:
        if isinstance(observations, dict):
            batch: Any = {key: value.numpy(force=True) for key, value in observations.items()}
        else:
            batch = observations.numpy(force=True)
        inputs, symmetries = (
            torch.from_numpy(array).to(self.gains.device) for array in self.encoder.encode(batch)
        )
        first: Any = self.layers[0]
        # Scaling the weights is less work than scaling a batch of inputs.
        features = nn.functional.linear(inputs, first.weight * self.gains, first.bias).relu_()
        for layer in list(self.layers)[1:]:
            features = layer(features).relu_()
        return features.gather(1, self.orders.index_select(0, symmetries))


class _RawInputs(BasePolicy):
    """Passes raw observations to a `Trunk`, which converts only the entries it reads to floats.

    This class comes last among a policy's bases, because the other bases call `BasePolicy`'s method
    directly.
    """

    def extract_features(self, obs: Any, features_extractor: BaseFeaturesExtractor) -> torch.Tensor:
        if not isinstance(features_extractor, Trunk):
            obs = preprocess_obs(obs, self.observation_space, self.normalize_images)
        features: torch.Tensor = features_extractor(obs)
        return features


class PlainPolicy(ActorCriticPolicy, _RawInputs):  # type: ignore[misc]
    """PPO's policy."""


class MaskablePolicy(MaskableActorCriticPolicy, _RawInputs):  # type: ignore[misc]
    """MaskablePPO's policy."""


class RecurrentPolicy(RecurrentActorCriticPolicy, _RawInputs):  # type: ignore[misc]
    """RecurrentPPO's policy."""


POLICIES: dict[str, Any] = {PPO: PlainPolicy, MASKABLE: MaskablePolicy, RECURRENT: RecurrentPolicy}


def policy_keywords(network: Network) -> dict[str, Any]:
    """Return the ``policy_kwargs`` with which SB3 builds a network."""
    keywords: dict[str, Any] = {"activation_fn": nn.ReLU}
    if network.sees_pixels:
        keywords["features_extractor_class"] = NatureCNN
        keywords["features_extractor_kwargs"] = {"features_dim": network.hidden[0]}
        keywords["net_arch"] = list(network.hidden[1:])
    else:
        keywords["features_extractor_class"] = Trunk
        keywords["features_extractor_kwargs"] = {"layout": network.layout, "hidden": network.hidden}
        keywords["net_arch"] = []
    if network.algorithm == RECURRENT:
        keywords.update(
            lstm_hidden_size=network.hidden[-1], shared_lstm=True, enable_critic_lstm=False
        )
    return keywords


def tensors_of(policy: nn.Module) -> dict[str, Any]:
    """Copy each parameter to NumPy. Unlike ``state_dict``, this lists shared ones only once."""
    return {name: value.numpy(force=True).copy() for name, value in policy.named_parameters()}


def load_tensors(policy: nn.Module, weights: Weights) -> None:
    """Copy saved weights into a policy. This is the reverse of `tensors_of`."""
    with torch.no_grad():
        for name, value in policy.named_parameters():
            value.copy_(torch.tensor(weights.tensor(name, *value.shape)))
