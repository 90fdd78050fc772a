"""A `Network` as a Stable-Baselines3 policy."""

from __future__ import annotations

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.preprocessing import is_image_space, preprocess_obs
from stable_baselines3.common.torch_layers import (
    BaseFeaturesExtractor,
    CombinedExtractor,
    FlattenExtractor,
    NatureCNN,
)
from torch import nn

from ninja_agents.trained.network import MASKABLE, OWN, PLAIN, PPO, RECURRENT, Network
from ninja_agents.trained.trunk import TRUNKS, Columns, Trunk
from ninja_agents.trained.weights import Weights

_FIRST_HEAD_GAIN = 0.01  # As in SB3, so that the first policy is nearly uniform.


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


class _OwnHead:
    """Takes the logits and the value from a trunk that computes them itself."""

    def _build(self: Any, lr_schedule: Any) -> None:
        super()._build(lr_schedule)  # type: ignore[misc]
        if isinstance(trunk := self.features_extractor, Trunk) and trunk.kind != PLAIN:
            actions = trunk.features_dim - 1
            self.action_net, self.value_net = Columns(0, actions), Columns(actions, actions + 1)
            self.init_weights(trunk.head, _FIRST_HEAD_GAIN)
            keywords = {"lr": lr_schedule(1), **self.optimizer_kwargs}
            self.optimizer = self.optimizer_class(self.parameters(), **keywords)


class PlainPolicy(_OwnHead, ActorCriticPolicy, _RawInputs):  # type: ignore[misc]
    """PPO's policy."""


class MaskablePolicy(_OwnHead, MaskableActorCriticPolicy, _RawInputs):  # type: ignore[misc]
    """MaskablePPO's policy. It ignores ``use_sde``, so that ``PPO.load`` can open it too."""

    def __init__(self, *arguments: Any, use_sde: bool = False, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)


class RecurrentPolicy(RecurrentActorCriticPolicy, _RawInputs):  # type: ignore[misc]
    """RecurrentPPO's policy."""


POLICIES: dict[str, Any] = {PPO: PlainPolicy, MASKABLE: MaskablePolicy, RECURRENT: RecurrentPolicy}


def policy_keywords(network: Network, extractor: Any = None) -> dict[str, Any]:
    """Return the ``policy_kwargs`` for a network. A user's own needs its features extractor."""
    keywords: dict[str, Any] = {"activation_fn": nn.ReLU}
    if network.kind == OWN:
        keywords["features_extractor_class"] = extractor or _default_extractor
        keywords["net_arch"] = list(network.hidden)
    elif network.sees_pixels:
        keywords["features_extractor_class"] = NatureCNN
        keywords["features_extractor_kwargs"] = {"features_dim": network.hidden[0]}
        keywords["net_arch"] = list(network.hidden[1:])
    else:
        keywords["features_extractor_class"] = TRUNKS[network.kind]
        keywords["features_extractor_kwargs"] = {"layout": network.layout, "hidden": network.hidden}
        keywords["net_arch"] = []
    if network.algorithm == RECURRENT:
        keywords.update(
            lstm_hidden_size=network.hidden[-1], shared_lstm=True, enable_critic_lstm=False
        )
    return keywords


def _default_extractor(space: Any) -> BaseFeaturesExtractor:
    """Return the extractor that SB3's own policies have for a space."""
    if isinstance(space, spaces.Dict):
        return CombinedExtractor(space)
    return NatureCNN(space) if is_image_space(space) else FlattenExtractor(space)


def buffers_of(policy: nn.Module) -> dict[str, torch.Tensor]:
    """Return what a policy learns besides its parameters, such as a batch norm's averages."""
    saved = policy.state_dict()
    return {name: buffer for name, buffer in policy.named_buffers() if name in saved}


def tensors_of(policy: nn.Module) -> dict[str, Any]:
    """Copy the weights to NumPy. Unlike ``state_dict``, this lists shared ones only once."""
    return {name: value.float().numpy(force=True).copy() for name, value in _learned(policy)}


def load_tensors(policy: nn.Module, weights: Weights) -> None:
    """Copy saved weights into a policy. This is the reverse of `tensors_of`."""
    with torch.no_grad():
        for name, value in _learned(policy):
            value.copy_(torch.tensor(weights.tensor(name, *value.shape)))


def _learned(policy: nn.Module) -> list[tuple[str, torch.Tensor]]:
    return [*policy.named_parameters(), *buffers_of(policy).items()]
