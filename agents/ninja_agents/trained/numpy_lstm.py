"""One step of torch's LSTM, in NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.trained.weights import Weights

Floats = NDArray[np.float32]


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
