"""The torch modules of our networks. They need torch alone, so they can be traced and exported."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from ninja_agents.trained.head import KEY_WIDTH, TOKENS, Head, scores, tokens_in
from ninja_agents.trained.network import PLAIN, ROUTES, SYMMETRIC, encoder_for
from ninja_agents.trained.routes import first_matrix, head_matrix, later_matrix
from ninja_agents.trained.symmetry import SYMMETRIES, feature_orders
from ninja_env.engine import LAYER_BITS, SettingError
from ninja_env.envs import Layout

_FIRST_ITEM_SCALE = 0.05

RowSum = Callable[[Tensor, Tensor], Tensor]


def _sum_chosen(table: Tensor, chosen: Tensor) -> Tensor:
    return table[chosen].sum(1)


class Trunk(BaseFeaturesExtractor):
    """The MLP that the actor and the critic share, over the inputs of a `SymmetryEncoder`."""

    kind = PLAIN
    _tables: tuple[str, ...] = ("gains",)  # What else it needs of its encoder, as tensors

    cells: Tensor
    stat_orders: Tensor
    stat_signs: Tensor
    gains: Tensor
    orders: Tensor
    one_hot: Tensor

    def __init__(self, space: gym.Space[Any], layout: Layout, hidden: tuple[int, ...]) -> None:
        super().__init__(space, hidden[-1])
        self.hidden = hidden
        self.encoder: Any = encoder_for(self.kind, layout)
        shapes = self.encoder.shapes_of_layers(hidden)
        self.layers: Any = nn.ModuleList(nn.Linear(*shape) for shape in shapes)
        self._keep(self.encoder, "cells", "stat_orders", "stat_signs", *self._tables)
        orders = torch.from_numpy(feature_orders(hidden[-1]))
        self.register_buffer("orders", orders, persistent=False)
        self.register_buffer("one_hot", torch.eye(len(SYMMETRIES)), persistent=False)

    def forward(self, observations: Any) -> Tensor:
        grid, stats = self.encoder.split(self._unpacked(observations))
        stats = stats.float()
        symmetries = torch.zeros_like(stats[:, 0]).long() + self.encoder.symmetry_of(stats.T)
        cells = self._entries(grid).gather(1, self.cells[symmetries]).float()
        stats = stats.gather(1, self.stat_orders[symmetries]) * self.stat_signs[symmetries]
        inputs = torch.cat((cells, stats, self.one_hot[symmetries]), 1)
        return self.finish(inputs @ self.first_rows(), stats, symmetries)

    def first_rows(self) -> Tensor:
        """Return the first layer's row of weights for each cell, each stat and each symmetry."""
        # Scaling the weights is less work than scaling a batch of inputs.
        return torch.cat(((self.layers[0].weight * self.gains).T, self._first_biases()))

    def finish(
        self, sums: Tensor, stats: Tensor, symmetries: Tensor, sum_chosen: RowSum = _sum_chosen
    ) -> Tensor:
        """Return the features, given the first layer's ``sums``, which it overwrites.

        A trainer can pass a quicker ``sum_chosen``.
        """
        return self._later_layers(sums).gather(1, self.orders.index_select(0, symmetries))

    def _keep(self, owner: Any, *names: str) -> None:
        for name in names:
            self.register_buffer(name, torch.from_numpy(getattr(owner, name)), persistent=False)

    def _entries(self, grid: Tensor) -> Tensor:
        return grid

    def _first_biases(self) -> Tensor:
        biases: Tensor = self.layers[0].bias.expand(len(SYMMETRIES), -1)
        return biases

    def _later_layers(self, sums: Tensor) -> Tensor:
        features = sums.relu_()
        for layer in list(self.layers)[1:]:
            features = layer(features).relu_()
        return features

    def _unpacked(self, observations: Any) -> Any:
        if not isinstance(observations, dict) or observations["grid"].ndim != 2:
            return observations
        layout, packed = self.encoder.layout, observations["grid"].long()
        layers = packed.reshape(packed.shape[0], -1, 1, layout.height, layout.width)
        place_values = 2 ** torch.arange(LAYER_BITS, device=packed.device)[:, None, None]
        planes = (layers // place_values % 2).flatten(1, 2)[:, : len(layout.planes)]
        return {"grid": planes, "stats": observations["stats"]}


class SymmetricTrunk(Trunk):
    """A trunk that ends in a `Head`, so that its features are the logits and then the value.

    Attributes:
        symmetry_bias: A row for each symmetry, since enemies break ties by the real directions.
        items: A row of the first layer for each token of an item.
        keys: A key for each such token.
    """

    kind = SYMMETRIC

    def __init__(self, space: gym.Space[Any], layout: Layout, hidden: tuple[int, ...]) -> None:
        super().__init__(space, layout, hidden)
        head = Head(layout)
        self._slots, self._at_hand, self._direct = head.slots, head.at_hand, head.direct
        self.orders = torch.from_numpy(head.orders)
        self.head = nn.Linear(hidden[-1], head.width)
        self.symmetry_bias = nn.Parameter(torch.zeros(len(SYMMETRIES), hidden[0]))
        if head.slots:
            self._keep(head, "token_weights", "token_bases")
            self.items = nn.Parameter(torch.randn(TOKENS, hidden[0]) * _FIRST_ITEM_SCALE)
            self.keys = nn.Parameter(torch.randn(TOKENS, KEY_WIDTH) / KEY_WIDTH**0.5)
            self.gains[-len(layout.stats) :][head.item_stats] = 0
        self._features_dim = len(layout.actions) + 1

    def finish(
        self, sums: Tensor, stats: Tensor, symmetries: Tensor, sum_chosen: RowSum = _sum_chosen
    ) -> Tensor:
        if not self._slots:
            outputs: Tensor = self.head(self._later_layers(sums))
        else:
            tokens = tokens_in(stats, self.token_weights, self.token_bases).long()
            sums += sum_chosen(self.items, tokens[:, : self._at_hand])
            outputs = self.head(self._later_layers(sums))
            keys = sum_chosen(self.keys, tokens.reshape(-1, 1)).view(*tokens.shape, KEY_WIDTH)
            direct, queries = outputs.tensor_split([self._direct], 1)
            outputs = torch.cat((direct, scores(queries, keys)), 1)
        return outputs.gather(1, self.orders.index_select(0, symmetries))

    def _first_biases(self) -> Tensor:
        return self.symmetry_bias + super()._first_biases()


class RouteTrunk(Trunk):
    """Its features are the logits and then the value too, but its layers hold only shared weights.

    Attributes:
        symmetry_bias: As in `SymmetricTrunk`, but flat. It alone tells the real directions apart.
    """

    kind = ROUTES
    _tables = "starts", "neighbours", "first_sources", "first_scales", "later_sources"

    def __init__(self, space: gym.Space[Any], layout: Layout, hidden: tuple[int, ...]) -> None:
        super().__init__(space, layout, hidden)
        self.orders = torch.from_numpy(Head(layout).orders)
        self._features_dim = len(layout.actions) + 1
        first, last = self.layers[0].out_features, self.layers[-1].out_features
        self.head = nn.Linear(last, self._features_dim)
        self.symmetry_bias = nn.Parameter(torch.zeros(len(SYMMETRIES) ** 2 * first))

    def first_rows(self) -> Tensor:
        first = self.layers[0]
        rows = first_matrix(first.weight.T, self.first_sources, self.first_scales, _pick)
        biases = self.symmetry_bias.view(len(SYMMETRIES), -1) + first.bias.repeat(len(SYMMETRIES))
        return torch.cat((rows, biases))

    def finish(
        self, sums: Tensor, stats: Tensor, symmetries: Tensor, sum_chosen: RowSum = _sum_chosen
    ) -> Tensor:
        features = sums.relu_()
        for layer in list(self.layers)[1:]:
            matrix = later_matrix(layer.weight.T, self.later_sources, _pick)
            features = torch.addmm(layer.bias.repeat(len(SYMMETRIES)), features, matrix).relu_()
        matrix = head_matrix(self.head.weight.T, self.orders, _pick)
        outputs = torch.addmm(self.head.bias, features, matrix)
        return outputs.gather(1, self.orders.index_select(0, symmetries))

    def _entries(self, grid: Tensor) -> Tensor:
        if (array := _as_array(grid)) is not None:  # The kernel is many times quicker.
            routes = torch.from_numpy(self.encoder.routes(array))
        else:
            routes = self.encoder.routes_in(grid, self.starts, self.neighbours, torch)
        return torch.cat((grid, routes.to(grid.dtype)), 1)


def _as_array(tensor: Tensor) -> Any:
    """Return it for NumPy, unless a graph is being recorded, which would miss NumPy's work."""
    is_graph = torch.jit.is_tracing() or torch.compiler.is_compiling()  # type: ignore[attr-defined,no-untyped-call]
    if tensor.is_cpu and not is_graph and not torch.overrides.has_torch_function((tensor,)):
        with suppress(TypeError, RuntimeError):  # It is in bfloat16, or under torch.func.
            return tensor.detach().numpy()
    return None


def _pick(table: Tensor, rows: Tensor) -> Tensor:
    return table.contiguous().index_select(0, rows)


TRUNKS = {each.kind: each for each in (Trunk, SymmetricTrunk, RouteTrunk)}


class Columns(nn.Module):
    """A head that only picks its outputs from those of a trunk that has its own."""

    def __init__(self, start: int, stop: int) -> None:
        super().__init__()
        self._columns = slice(start, stop)

    def forward(self, features: Tensor) -> Tensor:
        return features[:, self._columns]

    def parameters(self, recurse: bool = True) -> Any:
        """Freezing this layer, as one would SB3's, must not silently do nothing."""
        raise SettingError(
            "action_net and value_net share their weights: use features_extractor.head."
        )
