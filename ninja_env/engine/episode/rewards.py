"""Named reward terms."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.runtime.copying import Constant, Copyable
from ninja_env.engine.runtime.validation import SettingError, brief, known_names, real_number

_MAX_WEIGHT: Final = 1e9


@final
class RewardTerm(Constant):
    """Something that a game counts, and what one of it is worth by default."""

    def __init__(self, name: str, weight: float) -> None:
        self.name = name
        self.weight = weight
        self.slot: i64 = 0


@final
class RewardTable(Constant):
    """A game's reward terms, in the order in which they were declared.

    One that is made from a ``base`` starts with that table's terms, at other ``weights`` if given.
    """

    def __init__(self, base: RewardTable | None = None, weights: Any = None) -> None:
        self.terms: list[RewardTerm] = []
        if base is not None:
            for name, weight in base.weights(weights).items():
                self.declare(name, weight)

    def declare(self, name: str, weight: float) -> RewardTerm:
        """Add a term. A game does this when its module is imported."""
        term = RewardTerm(name, weight)
        term.slot = len(self.terms)
        self.terms.append(term)
        return term

    def weights(self, overrides: Any) -> dict[str, float]:
        """Every term's weight, after checking and applying a user's ``rewards`` mapping."""
        weights = {term.name: term.weight for term in self.terms}
        if overrides is None:
            return weights
        if not isinstance(overrides, Mapping):
            raise SettingError(
                f"rewards={brief(overrides)}: use a mapping with any of {', '.join(weights)}."
            )
        known_names("reward term", overrides, weights)
        for name, weight in overrides.items():
            weights[name] = real_number(f"rewards[{name!r}]", weight, -_MAX_WEIGHT, _MAX_WEIGHT)
        return weights


@final
class Ledger(Copyable):
    """The reward of the current step, and each term's total over the episode."""

    def __init__(self, weights: dict[str, float]) -> None:
        self._names = tuple(weights)
        self._weights = vec[float](weights.values())
        self._totals = vec[float]([0.0] * len(weights))
        self._unpaid = 0.0

    def earn(self, term: RewardTerm, count: float) -> None:
        """Credit ``count`` of a term."""
        slot = term.slot
        reward = self._weights[slot] * count
        self._totals[slot] = self._totals[slot] + reward
        self._unpaid += reward

    def pays_for(self, term: RewardTerm) -> bool:
        """Whether a term is worth counting."""
        return self._weights[term.slot] != 0.0

    def pay(self) -> float:
        """Hand over what has been earned since the last call."""
        reward = self._unpaid
        self._unpaid = 0.0
        return reward

    def clear(self) -> None:
        """Start a new episode."""
        self._totals = vec[float]([0.0] * len(self._names))
        self._unpaid = 0.0

    def weights(self) -> dict[str, float]:
        return dict(zip(self._names, self._weights, strict=True))

    def totals(self) -> dict[str, float]:
        return {name: self._totals[slot] for slot, name in enumerate(self._names)}
