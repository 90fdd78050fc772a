"""The Muon optimiser of Jordan et al. (2024). A ``model.zip`` names this module."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

_NARROWEST = 32  # A narrower matrix is a head or a small table, which Adam suits better.
_MOMENTUM = 0.9
_ADAMS_STEP = 0.2  # The usual size of Adam's step in a weight, for a learning rate of 1
_ITERATIONS = 5
_COEFFICIENTS = 3.4445, -4.7750, 2.0315


class Muon(torch.optim.Adam):
    """Moves each wide matrix along its orthogonalised momentum, and all else as Adam does.

    Torch's own takes only matrices, where SB3 needs one optimiser for a policy. It also computes
    in bfloat16, which most CPUs do slowly.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        gradients = {}
        for group in self.param_groups:
            for weights in group["params"]:
                is_wide = weights.ndim == 2 and min(weights.shape) >= _NARROWEST
                if is_wide and weights.grad is not None:
                    self._move(weights, weights.grad, group["lr"])
                    gradients[weights], weights.grad = weights.grad, None  # So Adam skips it.
        super().step()
        for weights, gradient in gradients.items():
            weights.grad = gradient

    def _move(self, weights: Tensor, gradient: Tensor, rate: float) -> None:
        state = self.state[weights]
        if not state:  # Adam expects a step in every state that it loads.
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
        momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        direction = gradient.lerp(momentum, _MOMENTUM)
        if len(weights) > weights.shape[1]:
            weights, direction = weights.T, direction.T
        step = rate * _ADAMS_STEP * weights.shape[1] ** 0.5
        weights.addmm_(_whitener(direction), direction, alpha=-step)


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
