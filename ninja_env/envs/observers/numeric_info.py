"""``info_mode="numeric"``: an ``info`` that holds only numbers, under keys that never change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ninja_env.engine import Game, clone
from ninja_env.envs.layout import ActionMap

NUMERIC = "numeric"
INFO_MODES = ("default", NUMERIC)


class NumericInfo:
    """Makes the ``info`` of games like one game. Their own keys are those of its first reset."""

    def __init__(self, game: Game, action_map: ActionMap) -> None:
        self._action_map = action_map
        sample = clone(game)
        sample.reset(0)
        self._total_keys = [f"reward_total_{term}" for term in sample.ledger.table.names]
        self._own_shapes = {
            key: numbers.shape
            for key, value in _own_entries(sample)
            if (numbers := _as_numbers(0 if value is None else value)) is not None
        }

    def __call__(self, game: Game) -> dict[str, Any]:
        # TorchRL reads each value's dtype, and Gymnasium takes a NumPy bool for no number.
        info: dict[str, Any] = {"level": np.int64(game.text_level_index)}
        own = dict(_own_entries(game)) if self._own_shapes else {}
        for key, shape in self._own_shapes.items():
            numbers = _as_numbers(own.get(key))
            if numbers is None or numbers.shape != shape:
                numbers = np.zeros(shape)
            info[key] = numbers[()]
        outcome = 0 if not game.over else 1 if game.won else -1
        counts = {"seed": game.seed, "is_success": game.won, "outcome": outcome}
        counts |= game.named_scores()
        totals = [game.ledger.total(term) for term in range(len(self._total_keys))]
        # Taking numbers out of an array is several times quicker than making each.
        info.update(zip(counts, np.array([*counts.values()], np.int64), strict=False))
        info.update(zip(self._total_keys, np.array(totals), strict=False))
        info["action_mask"] = self._action_map.masks_in(game).view(np.int8)
        return info


def _own_entries(game: Game) -> Iterator[tuple[str, Any]]:
    added: dict[str, Any] = {}
    game.add_info(added)
    return _flattened(added, "")


def _flattened(table: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}_")
        else:
            yield f"{prefix}{key}", value


def _as_numbers(value: Any) -> np.ndarray[Any, Any] | None:
    """Always floats, since a key that starts as 0 may become 0.5, and tools keep the first type."""
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        return None
    return array.astype(np.float64) if array.dtype.kind in "biuf" and array.size else None
