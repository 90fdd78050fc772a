"""Estimates and their 95% intervals."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special  # scipy.stats would add most of a second to every evaluation.

Interval: TypeAlias = tuple[float, float]
Wins: TypeAlias = NDArray[np.bool_]

CONFIDENCE = 0.95
_UPPER_QUANTILE = (1 + CONFIDENCE) / 2
_Z = float(special.ndtri(_UPPER_QUANTILE))
_RESAMPLES = 2000
_VALUES_PER_BATCH = 2_000_000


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


def interquartile_mean(values: NDArray[np.float64], axis: int = 0) -> Any:
    """The mean without the lowest and highest quarters of the values. A quarter is rounded down."""
    from scipy.stats import trim_mean

    return trim_mean(values, 0.25, axis=axis)


def interval_over_runs(wins: Wins) -> Interval:
    """A bootstrap interval for the interquartile mean win rate, resampling the training runs.

    ``wins`` has a row for each run and a column for each seed.
    """
    # Sorted, so that the order in which the runs were listed does not matter.
    return _bootstrap(np.sort(wins.mean(axis=1)), interquartile_mean)


def interval_over_levels(wins: Wins) -> Interval | None:
    """The same interval, but resampling the seeds. It is ``None`` if there is only one seed."""
    if wins.shape[1] < 2:
        return None

    def on_seeds(columns: NDArray[np.int64], axis: int) -> Any:
        return interquartile_mean(wins[:, columns].mean(axis=axis))

    return _bootstrap(np.arange(wins.shape[1]), on_seeds)


def _bootstrap(sample: NDArray[Any], statistic: Any) -> Interval:
    from scipy.stats import bootstrap

    low, high = bootstrap(
        (sample,),
        statistic,
        n_resamples=_RESAMPLES,
        batch=max(1, _VALUES_PER_BATCH // len(sample)),
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)


def crafter_score(rates: list[float]) -> float:
    """The score of Crafter (Hafner, 2021), from 0 to 100, given each achievement's success rate."""
    return float(np.expm1(np.log1p(100 * np.array(rates)).mean()))
