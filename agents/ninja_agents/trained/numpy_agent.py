"""A policy with an MLP, and perhaps an LSTM, in NumPy, which needs neither torch nor pickle."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import each_env
from ninja_agents.trained.head import KEY_WIDTH, TOKENS, Head, scores, tokens_in
from ninja_agents.trained.network import MASKABLE, RECURRENT, ROUTES, SYMMETRIC, encoder_for
from ninja_agents.trained.policy_agent import PolicyAgent, PolicyOutput, shapes_of
from ninja_agents.trained.routes import first_matrix, head_matrix, later_matrix
from ninja_agents.trained.symmetry import SYMMETRIES, feature_orders
from ninja_agents.trained.weights import Weights
from ninja_env import SettingError
from ninja_env.envs import Layout

Floats = NDArray[np.float32]
Layer = tuple[Floats, Floats]

_ZERO = np.zeros((), np.float32)
_TRUNK = "features_extractor"


class NumpyAgent(PolicyAgent):
    """Computes the same outputs as a policy with any `Trunk`."""

    def __init__(self, env: Any, weights: Weights) -> None:
        network = weights.record.network
        self._encoder: Any = encoder_for(network.kind, network.layout)
        shapes = [shapes_of(each_env(env, "observation_space")[0]), *self._encoder.shapes()]
        super().__init__(env, network.algorithm == MASKABLE, shapes)
        self._head: Head | None = None
        is_recurrent = network.algorithm == RECURRENT
        self._lstm = NumpyLstm(weights, network.hidden[-1]) if is_recurrent else None
        sizes = enumerate(self._encoder.shapes_of_layers(network.hidden))
        layers = [_layer(weights, f"{_TRUNK}.layers.{at}", *size) for at, size in sizes]
        if network.kind == ROUTES:
            self._read_shared_layers(weights, layers)
            return
        gains = self._encoder.gains
        (first, bias), *self._later = layers
        self._first, self._first_bias = first * gains[:, None], bias.repeat(len(SYMMETRIES), 0)
        if network.kind == SYMMETRIC:
            self._read_own_head(weights)
        else:
            self._read_sb3_heads(weights)

    def forward(
        self, batch: Any, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> PolicyOutput:
        features, symmetries = self._encoder.encode(batch)
        matrix, bias, head = self._first, self._first_bias.take(symmetries, 0), self._head
        if head and head.slots:
            stats = features[:, -len(self._encoder.layout.stats) :]
            tokens = tokens_in(stats, head.token_weights, head.token_bases).astype(np.intp)
            bias += self._items.take(tokens[:, : head.at_hand], 0).sum(1)
        if len(features) == 1:
            # With one observation, most of the time goes into reading the matrix. Few inputs are
            # nonzero, so only their rows are read.
            (nonzero,) = features[0].astype(np.bool_).nonzero()
            features, matrix = features.take(nonzero, 1), matrix.take(nonzero, 0)
        for layer, shift in ((matrix, bias), *self._later):
            features = features.dot(layer)
            features += shift
            np.maximum(features, _ZERO, out=features)
        if head:
            outputs = features.dot(self._last) + self._last_bias
            if head.slots:
                on_items = scores(outputs[:, head.direct :], self._keys.take(tokens, 0))
                outputs = np.concatenate((outputs[:, : head.direct], on_items), 1)
            outputs = outputs[np.arange(len(outputs))[:, None], head.orders.take(symmetries, 0)]
        elif self._lstm:
            features = np.take_along_axis(features, self._orders.take(symmetries, 0), 1)
            features, state = self._lstm.step(features, state, episode_start)
            outputs = features.dot(self._last[0]) + self._last_bias
        elif len(features) == 1:
            outputs = features.dot(self._last[symmetries[0]]) + self._last_bias
        else:
            outputs = (features[:, None] @ self._last.take(symmetries, 0))[:, 0] + self._last_bias
        return PolicyOutput(outputs[:, :-1], outputs[:, -1], state if self._lstm else None)

    def _read_own_head(self, weights: Weights) -> None:
        layout, hidden = weights.record.network.layout, weights.record.network.hidden
        self._head = head = _head_of(layout)
        self._last, self._last_bias = _layer(weights, f"{_TRUNK}.head", hidden[-1], head.width)
        self._first_bias += weights.tensor(f"{_TRUNK}.symmetry_bias", *self._first_bias.shape)
        if head.slots:
            self._first[-len(layout.stats) :][head.item_stats] = 0
            self._items = weights.tensor(f"{_TRUNK}.items", TOKENS, hidden[0])
            self._keys = weights.tensor(f"{_TRUNK}.keys", TOKENS, KEY_WIDTH)

    def _read_shared_layers(self, weights: Weights, layers: list[Layer]) -> None:
        encoder, count, pick = self._encoder, len(SYMMETRIES), partial(np.take, axis=0)
        (first, bias), *later = layers
        self._first = first_matrix(first, encoder.first_sources, encoder.first_scales, pick)
        own_bias = weights.tensor(f"{_TRUNK}.symmetry_bias", count * self._first.shape[1])
        self._first_bias = own_bias.reshape(count, -1) + np.tile(bias, count)
        self._later = [
            (later_matrix(shared, encoder.later_sources, pick), np.tile(shift, count))
            for shared, shift in later
        ]
        self._head = head = _head_of(encoder.layout)
        last, self._last_bias = _layer(weights, f"{_TRUNK}.head", layers[-1][1].size, head.width)
        self._last = head_matrix(last, head.orders, pick)

    def _read_sb3_heads(self, weights: Weights) -> None:
        network = weights.record.network
        width, actions = network.hidden[-1], len(network.layout.actions)
        actor, actor_bias = _layer(weights, "action_net", width, actions)
        critic, critic_bias = _layer(weights, "value_net", width, 1)
        # The two heads are joined into one matrix for each symmetry. Reordering its rows here saves
        # reordering the features at every step.
        self._orders = feature_orders(width)
        self._last = np.hstack((actor, critic))[self._orders.argsort(axis=1)]
        self._last_bias = np.hstack((actor_bias, critic_bias))


def _head_of(layout: Layout) -> Head:
    try:
        return Head(layout)
    except (KeyError, ValueError):
        raise SettingError("its actions do not suit a symmetric network") from None


def _layer(weights: Weights, name: str, inputs: int, outputs: int) -> Layer:
    matrix = weights.tensor(f"{name}.weight", outputs, inputs)
    return np.ascontiguousarray(matrix.T), weights.tensor(f"{name}.bias", outputs)[None]


class NumpyLstm:
    """The LSTM of a recurrent policy. Its state has the form that SB3's ``predict`` uses."""

    def __init__(self, weights: Weights, width: int) -> None:
        def both(name: str, *shape: int) -> list[Floats]:
            return [weights.tensor(f"lstm_actor.{name}_{part}_l0", *shape) for part in ("ih", "hh")]

        self._matrix = np.ascontiguousarray(np.hstack(both("weight", 4 * width, width)).T)
        self._bias = np.add(*both("bias", 4 * width))

    def step(
        self, features: Floats, state: Any, episode_start: NDArray[np.bool_] | None
    ) -> tuple[Floats, tuple[Floats, Floats]]:
        """Return the outputs and the next state."""
        blank = np.zeros_like(features)
        hidden, cell = (blank, blank) if state is None else (state[0][0], state[1][0])
        if episode_start is not None:
            starts = np.asarray(episode_start, np.bool_).reshape(-1, 1)
            hidden, cell = np.where(starts, blank, hidden), np.where(starts, blank, cell)
        gates = np.hstack((features, hidden)).dot(self._matrix) + self._bias
        admit, retain, news, reveal = np.split(gates, 4, axis=1)
        cell = _sigmoid(admit) * np.tanh(news) + _sigmoid(retain) * cell
        hidden = _sigmoid(reveal) * np.tanh(cell)
        return hidden, (hidden[None], cell[None])


def _sigmoid(values: Floats) -> Floats:
    """By way of ``tanh``, which cannot overflow."""
    squashed: Floats = np.tanh(values / 2)
    return (squashed + 1) / np.float32(2)
