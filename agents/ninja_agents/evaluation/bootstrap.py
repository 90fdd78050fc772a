"""Figures of whole methods and their intervals, after Agarwal et al. (2021).

A *score* is one run's win rate on one task. An array of scores ends in the axes (run, task), and
any axis before those holds the resamples.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninja_agents.evaluation.statistics import CONFIDENCE, Interval, Wins

Floats: TypeAlias = NDArray[np.float64]

_RESAMPLES = 2000
_VALUES_PER_BATCH = 500_000


@dataclass(frozen=True)
class Estimate:
    """A figure, and its intervals from resampling the runs, the seeds, or both.

    An interval is ``None`` if there is only one of whatever it resamples.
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
class Scores:
    """One method's scores.

    Attributes:
        on_resampled_seeds: Its scores on each resample of the seeds, unless there is only one seed.
        same_runs: Whether the same runs play every task. Their scores are then not independent.
    """

    values: Floats
    on_resampled_seeds: Floats | None
    same_runs: bool

    def drawn_runs(self, rng: np.random.Generator) -> NDArray[np.intp]:
        """Draw the runs of each resample, for each task apart unless they share their runs."""
        runs, tasks = self.values.shape
        ranking = self.values.mean(axis=1, keepdims=True) if self.same_runs else self.values
        # Drawing by rank makes the order in which the runs were listed irrelevant.
        ranks = rng.integers(runs, size=(_RESAMPLES, *ranking.shape))
        drawn = np.take_along_axis(ranking.argsort(axis=0, kind="stable")[None], ranks, axis=1)
        return np.broadcast_to(drawn, (_RESAMPLES, runs, tasks))


def scores_of(methods: Sequence[tuple[Wins, bool]]) -> list[Scores]:
    """Score each method from its wins, with the axes (run, task, seed), and its ``same_runs``.

    All of them get the same resamples of the seeds, which pairs them.
    """
    wins = np.concatenate([each for each, _ in methods])
    ends = np.cumsum([len(each) for each, _ in methods])[:-1]
    resampled: Sequence[Floats | None] = [None] * len(methods)
    if wins.shape[-1] > 1:
        resampled = np.split(_on_resampled_seeds(wins), ends, axis=1)
    return [
        Scores(each.mean(axis=-1), rates, same_runs)
        for (each, same_runs), rates in zip(methods, resampled, strict=True)
    ]


def _on_resampled_seeds(wins: Wins) -> Floats:
    seeds, rng = wins.shape[-1], np.random.default_rng(0)
    columns = wins.reshape(-1, seeds).T.astype(np.float32)
    batch, counts = max(1, _VALUES_PER_BATCH // seeds), []
    for start in range(0, _RESAMPLES, batch):
        draws = rng.integers(seeds, size=(min(batch, _RESAMPLES - start), seeds))
        uses = np.array([np.bincount(row, minlength=seeds) for row in draws], np.float32)
        counts.append(uses @ columns)  # These are whole numbers, so equal scores stay equal.
    rates: Floats = np.concatenate(counts).astype(np.float64) / seeds
    return rates.reshape(-1, *wins.shape[:-1])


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


def estimate(statistic: Callable[..., Any], *methods: Scores) -> Estimate:
    """Compute a statistic of one or two methods' scores, with percentile bootstrap intervals."""
    rng = np.random.default_rng(0)
    runs = [method.drawn_runs(rng) for method in methods]
    on_seeds = [x.on_resampled_seeds for x in methods if x.on_resampled_seeds is not None]

    def over_runs(arrays: Sequence[Floats]) -> Interval | None:
        if not arrays or all(len(method.values) == 1 for method in methods):
            return None
        return _interval(statistic(*map(_pick, arrays, runs)))

    over_levels = _interval(statistic(*on_seeds)) if on_seeds else None
    only_runs = over_runs([method.values[None] for method in methods])
    value = float(statistic(*(method.values for method in methods)))
    return Estimate(value, only_runs, over_levels, over_runs(on_seeds) or over_levels or only_runs)


def profile_of(method: Scores) -> Profile:
    thresholds = np.unique([0, *method.values.flat]).tolist()
    shares = [float((method.values > each).mean()) for each in thresholds]
    if len(method.values) == 1:
        return Profile(thresholds, shares, None)
    resamples = _pick(method.values[None], method.drawn_runs(np.random.default_rng(0)))
    band = [_interval((resamples > each).mean(axis=(-2, -1))) for each in thresholds]
    return Profile(thresholds, shares, band)


def _pick(scores: Floats, runs: NDArray[np.intp]) -> Floats:
    return np.take_along_axis(scores, runs, axis=1)


def _interval(resamples: Floats) -> Interval:
    low, high = np.quantile(resamples, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
