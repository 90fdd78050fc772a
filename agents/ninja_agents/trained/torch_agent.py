"""A Stable-Baselines3 policy as an agent: a CNN, or whatever a ``.zip`` holds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.ars.policies import ARSPolicy
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.vec_env import VecTransposeImage

from ninja_agents.agent import spaces_of
from ninja_agents.trained.policies import POLICIES, load_tensors, policy_keywords
from ninja_agents.trained.policy_agent import PolicyAgent, PolicyOutput, shapes_of
from ninja_agents.trained.weights import Weights


class TorchAgent(PolicyAgent):
    """Runs a policy on the CPU. Its recurrent state has the form that SB3's ``predict`` uses."""

    def __init__(
        self, env: Any, policy: Any, normalize: Callable[[Any], Any] | None = None
    ) -> None:
        masked = isinstance(policy, MaskableActorCriticPolicy)
        super().__init__(env, masked, [shapes_of(policy.observation_space)])
        self.policy = policy
        self._normalize = normalize
        policy.set_training_mode(False)

    @classmethod
    def from_weights(cls, env: Any, weights: Weights, extractor: Any) -> TorchAgent:
        network, (space, actions) = weights.record.network, spaces_of(env)
        keywords = {**policy_keywords(network, extractor), "ortho_init": False}
        policy = make_policy(POLICIES[network.algorithm], _transposed(space), actions, keywords)
        load_tensors(policy, weights)
        return cls(env, policy)

    @torch.no_grad()
    def forward(
        self, batch: Any, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> PolicyOutput:
        policy = self.policy
        if self._normalize is not None:
            batch = self._normalize(batch)
        if not hasattr(policy, "get_distribution"):
            # A policy such as DQN's gives only its best action, and no probabilities.
            best, _ = policy.predict(batch, deterministic=True)
            chosen = np.arange(policy.action_space.n) == best[:, None]
            return PolicyOutput(np.where(chosen, 0, -np.inf).astype(np.float32), None)
        obs, _ = policy.obs_to_tensor(batch)
        if isinstance(policy, RecurrentActorCriticPolicy):
            count = len(next(iter(batch.values())) if isinstance(batch, dict) else batch)
            return self._forward_recurrent(obs, count, state, episode_start)
        logits = policy.get_distribution(obs).distribution.logits
        return PolicyOutput(logits.numpy(), policy.predict_values(obs).numpy().ravel())

    def _forward_recurrent(
        self, obs: Any, count: int, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> PolicyOutput:
        policy = self.policy
        if state is None:
            layers, _, width = policy.lstm_hidden_state_shape
            state = (np.zeros((layers, count, width), np.float32),) * 2
        memory = tuple(torch.tensor(part) for part in state)
        starts = torch.tensor(np.zeros(count) if episode_start is None else episode_start).float()
        distribution, later = policy.get_distribution(obs, memory, starts)
        # A critic with its own LSTM gives no values, since `predict` does not keep its state.
        values = None
        if policy.lstm_critic is None:
            values = policy.predict_values(obs, memory, starts).numpy().ravel()
        logits = distribution.distribution.logits.numpy()
        return PolicyOutput(logits, values, tuple(part.numpy() for part in later))


def make_policy(policy_class: Any, space: Any, actions: Any, keywords: dict[str, Any]) -> Any:
    """Make a policy to load parameters into, without advancing torch's random generator."""
    # The policies of ARS are not trained by gradients, so they take no learning rate.
    schedule = [] if issubclass(policy_class, ARSPolicy) else [lambda _progress: 0.0]
    with torch.random.fork_rng(devices=[]):
        return policy_class(space, actions, *schedule, **keywords)


def _transposed(space: Any) -> Any:
    """Return a space as SB3 gives it to a policy, with the channels of each picture first."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _transposed(part)) for key, part in space.items()])
    is_turned = is_image_space(space) and not is_image_space_channels_first(space)
    return VecTransposeImage.transpose_space(space) if is_turned else space
