"""The Muon optimiser of Jordan et al. (2024). A ``model.zip`` names this module."""

from __future__ import annotations

from inspect import unwrap
from typing import Any

import torch
from torch import Tensor

from ninja_agents.training.team import ALONE

_MOMENTUM = 0.9
_ADAMS_STEP = 0.2  # The usual size of Adam's step in a weight, for a learning rate of 1
_ITERATIONS = 5
_COEFFICIENTS = 3.4445, -4.7750, 2.0315


class Muon(torch.optim.Adam):
    """Moves each wide matrix along its orthogonalised momentum, and all else as Adam does.

    Torch's own takes only matrices, where SB3 needs one optimiser for a policy. It also computes
    in bfloat16, which most CPUs do slowly.

    Attributes:
        processes: Those that have the same gradients, and can divide the work among them.
        narrowest: A narrower matrix is a head or a small table, which Adam suits better.
    """

    processes = ALONE
    # Torch's wrappers round these and Adam's `step` only steer its compiler, which takes over a
    # second to import. Torch still runs the hooks, round our own `step`.
    add_param_group = unwrap(torch.optim.Adam.add_param_group)
    state_dict = unwrap(torch.optim.Adam.state_dict)
    load_state_dict = unwrap(torch.optim.Adam.load_state_dict)

    def __init__(self, *arguments: Any, narrowest: int = 32, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.narrowest = narrowest

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "narrowest": self.narrowest}  # Torch copies only its own.

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        with torch.enable_grad():
            loss = closure and closure()
        gradients = {}
        for group in self.param_groups:
            wide = [x for x in group["params"] if self._is_wide(x) and x.grad is not None]
            directions = [self._direction(weights) for weights in wide]
            whiteners = self._whiteners(directions) if wide else []
            for weights, direction, whitener in zip(wide, directions, whiteners, strict=True):
                if group["weight_decay"]:
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                step = group["lr"] * _ADAMS_STEP * direction.shape[1] ** 0.5
                _on_its_side(weights).addmm_(whitener, direction, alpha=-step)
                gradients[weights], weights.grad = weights.grad, None  # So Adam skips it.
        unwrap(torch.optim.Adam.step)(self)
        for weights, gradient in gradients.items():
            weights.grad = gradient
        return loss

    def _is_wide(self, weights: Tensor) -> bool:
        return weights.ndim == 2 and min(weights.shape) >= self.narrowest

    def _direction(self, weights: Any) -> Tensor:
        state = self.state[weights]
        if not state:  # Adam expects a step in every state that it loads.
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
        momentum = state["momentum"].lerp_(weights.grad, 1 - _MOMENTUM)
        return _on_its_side(weights.grad.lerp(momentum, _MOMENTUM))

    def _whiteners(self, directions: list[Tensor]) -> list[Tensor]:
        sides = [len(direction) for direction in directions]
        joined = directions[0].new_zeros(sum(side**2 for side in sides))
        parts = torch.split(joined, [side**2 for side in sides])
        whiteners = [part.view(side, side) for part, side in zip(parts, sides, strict=True)]
        for index in range(self.processes.rank, len(directions), self.processes.size):
            whiteners[index].copy_(_whitener(directions[index]))
        self.processes.all_reduce(joined)
        return whiteners


def _on_its_side(matrix: Tensor) -> Tensor:
    return matrix.T if len(matrix) > matrix.shape[1] else matrix


def _whitener(wide: Tensor) -> Tensor:
    """Return the matrix that makes the rows of another about orthonormal.

    This is Newton and Schulz's iteration, done on the rows' small matrix of products.
    """
    products = wide @ wide.T
    size = products.trace() + 1e-14
    products, whitener = products / size, None
    first, second, third = _COEFFICIENTS
    for left in reversed(range(_ITERATIONS)):
        factor = torch.addmm(products, products, products, beta=second, alpha=third)
        factor.diagonal().add_(first)
        whitener = factor if whitener is None else factor @ whitener
        if left:
            products = factor @ products @ factor
    assert whitener is not None
    return whitener / size.sqrt()
