"""The figures of training that go into a run's progress table."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
from stable_baselines3.common.logger import KVWriter, Logger

_LOSSES = ("value_loss", "entropy_loss", "approx_kl", "clip_fraction", "explained_variance")
_OUR_LOGS = {f"train/{name}" for name in (*_LOSSES, "policy_gradient_loss", "learning_rate")}


class Metrics(KVWriter):
    """A model's only log. It keeps the latest values, which a callback's ``dump`` would clear."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._logged: dict[str, Any] = {}
        model.set_logger(Logger(None, [self]))

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        self._logged.update(key_values)

    def latest(self) -> dict[str, float | None]:
        """Return statistics of the latest episodes and update, and what callbacks have logged."""
        model, logged = self._model, self._logged
        model.logger.dump()
        episodes = model.ep_info_buffer or ()
        own = [name for name in logged if name not in _OUR_LOGS and isinstance(logged[name], Real)]
        return {
            "train_win_rate": _mean(model.ep_success_buffer or ()),
            "train_return": _mean([episode["r"] for episode in episodes]),
            "train_length": _mean([episode["l"] for episode in episodes]),
            **{name: _mean([logged.get(f"train/{name}", np.nan)]) for name in _LOSSES},
            **{name: _mean([logged[name]]) for name in own},
        }


def _mean(values: Any) -> float | None:
    mean = float(np.mean(values)) if len(values) else np.nan
    return float(f"{mean:.5g}") if np.isfinite(mean) else None
