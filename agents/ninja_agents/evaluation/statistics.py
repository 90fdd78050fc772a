"""Estimates and their 95% intervals: for an agent, and for a method after Agarwal et al. (2021).

A *score* is one run's mean on one task. An array of scores ends in the axes (run, task), and any
axis before those holds the resamples. An interval that would be a point is ``None``.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special  # scipy.stats would add most of a second to every evaluation.

Interval: TypeAlias = tuple[float, float]
Floats: TypeAlias = NDArray[np.float64]

CONFIDENCE = 0.95
_UPPER_QUANTILE = (1 + CONFIDENCE) / 2
_Z = float(special.ndtri(_UPPER_QUANTILE))
_RESAMPLES = 2000
_VALUES_PER_BATCH = 500_000
_ROUNDING = 1e-9  # The same rewards in another order may add up to a slightly different return.
# From one stream, as many runs as seeds would get the same draws, and too narrow an interval.
_STREAM_OF_RUNS, _STREAM_OF_SEEDS = 0, 1


def wilson_interval(wins: int, episodes: int) -> Interval:
    """Wilson's score interval for a win rate."""
    centre = (wins + _Z**2 / 2) / (episodes + _Z**2)
    reach = _Z * math.sqrt(wins * (episodes - wins) / episodes + _Z**2 / 4) / (episodes + _Z**2)
    return (0.0 if wins == 0 else centre - reach, 1.0 if wins == episodes else centre + reach)


def unseen_share(count: int) -> float:
    """The largest share of all cases that a sample may well have missed altogether."""
    return wilson_interval(0, count)[1]


def widened(interval: Interval | None, value: float, count: int, lowest: int = 0) -> Interval:
    """Allow for the `unseen_share` in a mean that lies from ``lowest`` to 1, and stay in there."""
    share, value = unseen_share(count), min(max(value, lowest), 1)
    unseen = value + share * (lowest - value), value + share * (1 - value)
    low, high = _covering(interval or unseen, unseen)
    return max(low, float(lowest)), min(high, 1.0)


def _covering(one: Interval, other: Interval) -> Interval:
    return min(one[0], other[0]), max(one[1], other[1])


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_ROUNDING, abs_tol=_ROUNDING)


def mean_interval(values: Floats) -> Interval | None:
    """Student's t interval for a mean, or ``None`` if the values show no spread."""
    if _agree(values.min(), values.max()):
        return None
    error = values.std(ddof=1) / math.sqrt(len(values))
    reach = special.stdtrit(len(values) - 1, _UPPER_QUANTILE) * error
    return float(values.mean() - reach), float(values.mean() + reach)


def paired_interval(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> Interval:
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


def paired_t_p_value(differences: Floats) -> float:
    """Student's two-sided test. If the differences are all equal, it is the sign test."""
    if _agree(differences.min(), differences.max()):
        return mcnemar_p_value(0 if _agree(differences[0], 0) else len(differences), 0)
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


@dataclass(frozen=True)
class Estimate:
    """A figure, and its intervals from resampling the runs, the seeds, or both.

    An interval is ``None`` if there is only one of whatever it resamples, or if it has no width.
    """

    value: float
    ci_over_runs: Interval | None
    ci_over_levels: Interval | None
    ci: Interval | None


@dataclass(frozen=True)
class Profile:
    """A performance profile: the share of a method's scores that are above each threshold.

    The thresholds are 0 and the scores themselves, so the share is constant from one to the next.
    """

    thresholds: list[float]
    shares: list[float]
    ci_over_runs: list[Interval] | None


@dataclass(frozen=True)
class MethodScores:
    """One method's scores.

    Attributes:
        on_resampled_seeds: Its scores on each resample of the seeds, unless there is only one seed.
        same_runs: Whether the same runs play every task. Their scores are then not independent.
        unseen: The `unseen_share` of the seeds if the scores are rates, or else 0.
    """

    values: Floats
    on_resampled_seeds: Floats | None
    same_runs: bool
    unseen: float = 0.0

    @property
    def independent_runs(self) -> int:
        return len(self.values) if self.same_runs else self.values.size

    def if_unseen(self, won: bool) -> Floats:
        """Return the scores if all the unseen levels are won, or all are lost."""
        return self.values + self.unseen * (won - self.values)

    def drawn_runs(self, rng: np.random.Generator) -> NDArray[np.intp]:
        """Draw the runs of each resample, for each task apart unless they share their runs."""
        runs, tasks = self.values.shape
        ranking = self.values.mean(axis=1, keepdims=True) if self.same_runs else self.values
        # Drawing by rank makes the order in which the runs were listed irrelevant.
        ranks = rng.integers(runs, size=(_RESAMPLES, *ranking.shape))
        drawn = np.take_along_axis(ranking.argsort(axis=0, kind="stable")[None], ranks, axis=1)
        return np.broadcast_to(drawn, (_RESAMPLES, runs, tasks))


def scores_of(methods: Sequence[tuple[NDArray[Any], bool]], is_rate: bool) -> list[MethodScores]:
    """Score each method from its episodes, by (run, task, seed), and its ``same_runs``.

    All of them get the same resamples of the seeds, which pairs them.
    """
    # Counts of wins are exact in the faster type, so equal rates stay equal.
    exact = np.float32 if is_rate else np.float64
    episodes = np.concatenate([each for each, _ in methods], dtype=exact)
    ends = np.cumsum([len(each) for each, _ in methods])[:-1]
    resampled: Sequence[Floats | None] = [None] * len(methods)
    if episodes.shape[-1] > 1:
        resampled = np.split(_on_resampled_seeds(episodes), ends, axis=1)
    unseen = unseen_share(episodes.shape[-1]) if is_rate else 0.0
    return [
        MethodScores(each.mean(axis=-1), rates, same_runs, unseen)
        for (each, same_runs), rates in zip(methods, resampled, strict=True)
    ]


def _on_resampled_seeds(episodes: NDArray[Any]) -> Floats:
    seeds, rng = episodes.shape[-1], np.random.default_rng(_STREAM_OF_SEEDS)
    columns = episodes.reshape(-1, seeds).T
    batch, counts = max(1, _VALUES_PER_BATCH // seeds), []
    for start in range(0, _RESAMPLES, batch):
        draws = rng.integers(seeds, size=(min(batch, _RESAMPLES - start), seeds))
        uses = np.array([np.bincount(row, minlength=seeds) for row in draws], np.float32)
        counts.append(uses @ columns)
    rates: Floats = np.concatenate(counts).astype(np.float64) / seeds
    return rates.reshape(-1, *episodes.shape[:-1])


def interquartile_mean(scores: Floats) -> Any:
    """The mean without the lowest and highest quarters of the scores. A quarter is rounded down."""
    ordered = np.sort(scores.reshape(*scores.shape[:-2], -1))
    count = ordered.shape[-1]
    return ordered[..., count // 4 : count - count // 4].mean(axis=-1)


def iqm_difference(first: Floats, second: Floats) -> Any:
    return interquartile_mean(first) - interquartile_mean(second)


def probability_of_improvement(first: Floats, second: Floats) -> Any:
    """The chance that a run of the first beats one of the second on a task. A tie counts half."""
    leads = [
        np.sign(run[..., None, :] - second).mean(axis=(-2, -1)) for run in np.moveaxis(first, -2, 0)
    ]
    return (1 + np.mean(leads, axis=0)) / 2


def estimate(statistic: Callable[..., Any], *methods: MethodScores) -> Estimate:
    """Compute a statistic of one or two methods' scores, with percentile bootstrap intervals.

    It must rise with the first method's scores, and fall with the second's. A resample has only the
    outcomes that were seen, so each interval of rates also covers what unseen levels could change.
    """
    rng = np.random.default_rng(_STREAM_OF_RUNS)
    runs = [method.drawn_runs(rng) for method in methods]
    on_seeds = [x.on_resampled_seeds for x in methods if x.on_resampled_seeds is not None]

    def over_runs(arrays: Sequence[Floats]) -> Interval | None:
        if not arrays or all(len(method.values) == 1 for method in methods):
            return None
        return _interval(statistic(*map(_pick, arrays, runs)))

    over_levels = _interval(statistic(*on_seeds)) if on_seeds else None
    only_runs = over_runs([method.values[None] for method in methods])
    value = float(statistic(*(method.values for method in methods)))
    intervals = [only_runs, over_levels, over_runs(on_seeds) or over_levels or only_runs]
    if (first := methods[0]).unseen:
        worst, best = (
            float(statistic(first.if_unseen(won), *(x.if_unseen(not won) for x in methods[1:])))
            for won in (False, True)
        )
        intervals = [each and _covering(each, (worst, best)) for each in intervals]
    return Estimate(value, *(None if not each or _agree(*each) else each for each in intervals))


def improvement_of(first: MethodScores, second: MethodScores) -> Estimate:
    """Estimate the probability of improvement. It is a rate too, of runs that may be few."""
    found = estimate(probability_of_improvement, first, second)
    runs = [x.independent_runs for x in (first, second) if len(x.values) > 1]
    if not runs:
        return found
    over_runs, both = (widened(x, found.value, min(runs)) for x in (found.ci_over_runs, found.ci))
    return Estimate(found.value, over_runs, found.ci_over_levels, both)


def profile_of(method: MethodScores) -> Profile:
    thresholds = np.unique([0, *method.values.flat]).tolist()
    shares = [float((method.values > each).mean()) for each in thresholds]
    if len(method.values) == 1:
        return Profile(thresholds, shares, None)
    runs = method.drawn_runs(np.random.default_rng(_STREAM_OF_RUNS))
    resamples = _pick(method.values[None], runs)
    band = [
        widened(_interval((resamples > each).mean(axis=(-2, -1))), share, method.independent_runs)
        for each, share in zip(thresholds, shares, strict=True)
    ]
    return Profile(thresholds, shares, band)


def _pick(scores: Floats, runs: NDArray[np.intp]) -> Floats:
    return np.take_along_axis(scores, runs, axis=1)


def _interval(resamples: Floats) -> Interval:
    low, high = np.quantile(resamples, [(1 - CONFIDENCE) / 2, _UPPER_QUANTILE])
    return float(low), float(high)
