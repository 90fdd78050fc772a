"""Estimates and their 95% intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special  # scipy.stats would add most of a second to every evaluation.

Interval: TypeAlias = tuple[float, float]
Wins: TypeAlias = NDArray[np.bool_]

CONFIDENCE = 0.95
_UPPER_QUANTILE = (1 + CONFIDENCE) / 2
_Z = float(special.ndtri(_UPPER_QUANTILE))


def wilson_interval(wins: int, episodes: int) -> Interval:
    """Wilson's score interval for a win rate."""
    centre = (wins + _Z**2 / 2) / (episodes + _Z**2)
    reach = _Z * math.sqrt(wins * (episodes - wins) / episodes + _Z**2 / 4) / (episodes + _Z**2)
    return (0.0 if wins == 0 else centre - reach, 1.0 if wins == episodes else centre + reach)


def mean_interval(values: NDArray[np.float64]) -> Interval | None:
    """Student's t interval for a mean, or ``None`` if there is only one value."""
    if len(values) < 2:
        return None
    error = values.std(ddof=1) / math.sqrt(len(values))
    reach = special.stdtrit(len(values) - 1, _UPPER_QUANTILE) * error
    return float(values.mean() - reach), float(values.mean() + reach)


def share_interval(values: NDArray[np.float64]) -> Interval | None:
    """Student's t interval for a mean, clipped to the range from 0 to 1."""
    interval = mean_interval(values)
    return interval and (min(max(interval[0], 0.0), 1.0), min(interval[1], 1.0))


def paired_interval(first: Wins, second: Wins) -> Interval:
    """Newcombe's score interval for the first win rate minus the second, on the same seeds."""
    episodes = len(first)
    first_wins, second_wins = int(first.sum()), int(second.sum())
    first_rate, second_rate = first_wins / episodes, second_wins / episodes
    first_low, first_high = wilson_interval(first_wins, episodes)
    second_low, second_high = wilson_interval(second_wins, episodes)

    spread = first_wins * (episodes - first_wins) * second_wins * (episodes - second_wins)
    agreement: float = episodes * int((first & second).sum()) - first_wins * second_wins
    if agreement > 0:
        # The continuity correction keeps the interval from vanishing when the two always agree.
        agreement = max(0.0, agreement - episodes / 2)
    correlation = agreement / math.sqrt(spread) if spread else 0.0

    def combined(one: float, other: float) -> float:
        return math.sqrt(max(0.0, one**2 - 2 * correlation * one * other + other**2))

    difference = first_rate - second_rate
    return (
        difference - combined(first_rate - first_low, second_high - second_rate),
        difference + combined(first_high - first_rate, second_rate - second_low),
    )


def mcnemar_p_value(only_first: int, only_second: int) -> float:
    """McNemar's exact two-sided test.

    The null hypothesis is that a seed won by only one of two agents is equally likely to have been
    won by either.
    """
    tail = special.bdtr(min(only_first, only_second), only_first + only_second, 0.5)
    return min(1.0, 2 * float(tail))


def paired_t_p_value(differences: NDArray[np.float64]) -> float:
    """Student's two-sided test. If the differences are all equal, it is the sign test."""
    if np.ptp(differences) == 0:
        return mcnemar_p_value(int(np.count_nonzero(differences)), 0)
    t = differences.mean() / differences.std(ddof=1) * math.sqrt(len(differences))
    return float(2 * special.stdtr(len(differences) - 1, -abs(t)))


def holm_corrected(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of any false finding among several tests."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(1.0, highest)
    return corrected


def crafter_score(rates: list[float]) -> float:
    """The score of Crafter (Hafner, 2021), from 0 to 100, given each achievement's success rate."""
    return float(np.expm1(np.log1p(100 * np.array(rates)).mean()))
