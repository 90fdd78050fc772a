"""The torch modules of our networks. They use torch alone, so they can be traced and exported."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from ninja_agents.trained.bag import KEY_WIDTH, TOKENS
from ninja_agents.trained.head import Head
from ninja_agents.trained.symmetry import SYMMETRIES, SymmetryEncoder, feature_orders
from ninja_env.engine import LAYER_BITS
from ninja_env.envs import Layout

_FIRST_ITEM_SCALE = 0.05

RowSum = Callable[[Tensor, Tensor], Tensor]


def _sum_chosen(table: Tensor, chosen: Tensor) -> Tensor:
    return table[chosen].sum(1)


class Trunk(BaseFeaturesExtractor):
    """The MLP that the actor and the critic share, over the inputs of a `SymmetryEncoder`."""

    reads_corners = False

    cells: Tensor
    stat_orders: Tensor
    stat_signs: Tensor
    gains: Tensor
    orders: Tensor

    def __init__(self, space: gym.Space[Any], layout: Layout, hidden: tuple[int, ...]) -> None:
        super().__init__(space, hidden[-1])
        self.encoder = encoder = SymmetryEncoder(layout, self.reads_corners)
        widths = (len(encoder.gains), *hidden)
        self.layers: Any = nn.ModuleList(nn.Linear(*shape) for shape in pairwise(widths))
        for name in ("cells", "stat_orders", "stat_signs", "gains"):
            self.register_buffer(name, torch.from_numpy(getattr(encoder, name)), persistent=False)
        orders = torch.from_numpy(feature_orders(hidden[-1]))
        self.register_buffer("orders", orders, persistent=False)

    def forward(self, observations: Any) -> Tensor:
        grid, stats = self.encoder.split(self._unpacked(observations))
        stats = stats.float()
        symmetries = torch.zeros_like(stats[:, 0]).long() + self.encoder.symmetry_of(stats.T)
        cells = grid.gather(1, self.cells[symmetries]).float()
        stats = stats.gather(1, self.stat_orders[symmetries]) * self.stat_signs[symmetries]
        cell_weights, stat_weights = self.first_weights()
        return self.finish(cells @ cell_weights, stats, stat_weights, symmetries)

    def first_weights(self) -> tuple[Tensor, Tensor]:
        """Return the first layer's row of weights for each cell, and for each stat."""
        # Scaling the weights is less work than scaling a batch of inputs.
        rows = (self.layers[0].weight * self.gains).T.contiguous()
        cells, stats = rows.split([self.encoder.cells.shape[1], len(self.encoder.layout.stats)])
        return cells, stats

    def finish(
        self,
        sums: Tensor,
        stats: Tensor,
        stat_weights: Tensor,
        symmetries: Tensor,
        sum_chosen: RowSum = _sum_chosen,
    ) -> Tensor:
        """Return the features, given the cells' part of the first layer's ``sums``.

        A trainer can pass a quicker ``sum_chosen``.
        """
        features = self._later_layers(sums.addmm_(stats, stat_weights).add_(self.layers[0].bias))
        return features.gather(1, self.orders.index_select(0, symmetries))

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
        items: A row of the first layer for each token of a bag.
        keys: A key for each token of a bag.
    """

    reads_corners = True

    one_hot: Tensor

    def __init__(self, space: gym.Space[Any], layout: Layout, hidden: tuple[int, ...]) -> None:
        super().__init__(space, layout, hidden)
        head = Head(layout)
        self.bag, self._direct = head.bag, head.direct
        self.orders = torch.from_numpy(head.orders)
        self.register_buffer("one_hot", torch.eye(len(SYMMETRIES)), persistent=False)
        self.head = nn.Linear(hidden[-1], head.width)
        self.symmetry_bias = nn.Parameter(torch.zeros(len(SYMMETRIES), hidden[0]))
        if self.bag is not None:
            self.items = nn.Parameter(torch.randn(TOKENS, hidden[0]) * _FIRST_ITEM_SCALE)
            self.keys = nn.Parameter(torch.randn(TOKENS, KEY_WIDTH) / KEY_WIDTH**0.5)
            self.gains[-len(layout.stats) :][self.bag.stats] = 0
        self._features_dim = len(layout.actions) + 1

    def finish(
        self,
        sums: Tensor,
        stats: Tensor,
        stat_weights: Tensor,
        symmetries: Tensor,
        sum_chosen: RowSum = _sum_chosen,
    ) -> Tensor:
        chosen = self.one_hot.index_select(0, symmetries)
        rows = torch.cat((stat_weights, self.symmetry_bias + self.layers[0].bias))
        sums = sums.addmm_(torch.cat((stats, chosen), 1), rows)
        if self.bag is None:
            outputs: Tensor = self.head(self._later_layers(sums))
        else:
            tokens = self.bag.tokens_in(stats).long()
            sums += sum_chosen(self.items, tokens[:, : 1 + self.bag.slots])
            outputs = self.head(self._later_layers(sums))
            keys = sum_chosen(self.keys, tokens.reshape(-1, 1)).view(*tokens.shape, KEY_WIDTH)
            direct, queries = outputs.tensor_split([self._direct], 1)
            outputs = torch.cat((direct, self.bag.scores(queries, keys)), 1)
        return outputs.gather(1, self.orders.index_select(0, symmetries))


class Columns(nn.Module):
    """A head that only picks its outputs from those of a `SymmetricTrunk`."""

    def __init__(self, start: int, stop: int) -> None:
        super().__init__()
        self._columns = slice(start, stop)

    def forward(self, features: Tensor) -> Tensor:
        return features[:, self._columns]
