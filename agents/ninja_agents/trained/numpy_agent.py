"""An MLP policy in NumPy, which needs neither torch nor pickle."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.trained.network import MASKABLE
from ninja_agents.trained.policy_agent import PolicyAgent, PolicyOutput
from ninja_agents.trained.symmetry import SymmetryEncoder, feature_orders
from ninja_agents.trained.weights import Weights

Layer = tuple[NDArray[np.float32], NDArray[np.float32]]

_ZERO = np.zeros((), np.float32)


class NumpyAgent(PolicyAgent):
    """Computes the same outputs as `Trunk` followed by SB3's action head and value head."""

    def __init__(self, env: Any, weights: Weights) -> None:
        network = weights.network
        super().__init__(env, masked=network.algorithm == MASKABLE)
        self._encoder = SymmetryEncoder(network.layout)
        gains, width = self._encoder.gains, network.hidden[-1]
        self._layers = [
            _layer(weights, f"features_extractor.layers.{index}", *shape)
            for index, shape in enumerate(pairwise((len(gains), *network.hidden)))
        ]
        first, first_bias = self._layers[0]
        self._layers[0] = first * gains[:, None], first_bias
        actor, actor_bias = _layer(weights, "action_net", width, len(network.layout.actions))
        critic, critic_bias = _layer(weights, "value_net", width, 1)
        # The two heads are joined into one matrix for each symmetry. Reordering its rows here saves
        # reordering the features at every step.
        self._heads = np.hstack((actor, critic))[feature_orders(width).argsort(axis=1)]
        self._heads_bias = np.hstack((actor_bias, critic_bias))

    def forward(
        self, batch: Any, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> PolicyOutput:
        features, symmetries = self._encoder.encode(batch)
        (matrix, bias), *later = self._layers
        if len(features) == 1:
            # With one observation, most of the time goes into reading the matrix. Few inputs are
            # nonzero, so only their rows are read.
            (nonzero,) = features[0].astype(np.bool_).nonzero()
            features, matrix = features.take(nonzero, 1), matrix.take(nonzero, 0)
        for layer, shift in ((matrix, bias), *later):
            features = features.dot(layer)
            features += shift
            np.maximum(features, _ZERO, out=features)
        if len(features) == 1:
            outputs = features.dot(self._heads[symmetries[0]])
        else:
            outputs = (features[:, None] @ self._heads.take(symmetries, 0))[:, 0]
        outputs += self._heads_bias
        return PolicyOutput(outputs[:, :-1], outputs[:, -1])


def _layer(weights: Weights, name: str, inputs: int, outputs: int) -> Layer:
    matrix = weights.tensor(f"{name}.weight", outputs, inputs)
    return np.ascontiguousarray(matrix.T), weights.tensor(f"{name}.bias", outputs)[None]
