"""Grouping runs as methods, and comparing those, after Agarwal et al. (2021).

A *score* is one run's mean on one task. An array of scores ends in the axes (run, task), and any
axis before those holds the resamples.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from os.path import commonprefix
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.statistics import CONFIDENCE, Interval, mean_interval, wilson_interval
from ninja_agents.measure import RATE, Measure
from ninja_agents.spec import AgentSpec

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation

Floats: TypeAlias = NDArray[np.float64]

_RESAMPLES = 2000
_VALUES_PER_BATCH = 500_000
# From one stream, as many runs as seeds would get the same draws, and too narrow an interval.
_STREAM_OF_RUNS, _STREAM_OF_SEEDS = 0, 1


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
class MethodSummary:
    """A method's runs, and the interquartile means of their win rates and of their measures."""

    name: str
    runs: list[str]
    runs_per_task: int
    win_rate_iqm: float
    ci_over_runs: Interval | None
    ci_over_levels: Interval | None
    ci: Interval | None
    profile: Profile
    measure_iqm: Estimate


@dataclass(frozen=True)
class MethodComparison:
    """Two methods by their measure, of which ``first`` has the better interquartile mean."""

    first: str
    second: str
    iqm_difference: Estimate
    probability_of_improvement: Estimate


def group_runs(specs: Sequence[AgentSpec]) -> dict[str, list[AgentSpec]]:
    """Return each method's runs by its name. An agent of no method is a method of one run."""
    groups: dict[tuple[str, str, str], dict[str, AgentSpec]] = {}
    for spec in specs:
        key, run = (spec.method_name or "", "", "" if spec.method_name else spec.name), spec.name
        if not spec.method_name and spec.record and spec.record.method:
            key, run = ("", spec.record.method, ""), str(spec.record.config.get("seed"))
        groups.setdefault(key, {}).setdefault(run, spec)  # Copies of a run count once.
    agents = {spec.name for spec in specs}
    given = {spec.method_name for spec in specs}
    methods: dict[str, list[AgentSpec]] = {}
    for group in groups.values():
        first, *others = runs = list(group.values())
        name = first.name
        if others:
            name = first.method_name or _pattern_of([run.name for run in runs])
            if name in {"*", *agents, *methods, *(given - {first.method_name})}:
                name = f"{first.name} and {len(others)} more"
        methods[name] = runs
    return methods


def _pattern_of(names: list[str]) -> str:
    start = commonprefix(names)  # noqa: RUF071 (Names may differ within a folder's name.)
    end = commonprefix([name[len(start) :][::-1] for name in names])[::-1]  # noqa: RUF071
    return f"{start}*{end}"


def values_of(rows: Sequence[Episode], measure: Measure) -> Floats:
    return np.array([measure.of(row.won, row.scores) for row in rows], np.float64)


def mean_of(runs: Sequence[Sequence[Episode]], measure: Measure) -> tuple[float, Interval | None]:
    """Return one run's mean, or the interquartile mean of several, with its interval."""
    values = np.array([[values_of(rows, measure)] for rows in runs])
    if len(runs) > 1:
        iqm = estimate(interquartile_mean, *scores_of([(values, True)]))
        return iqm.value, iqm.ci
    if measure.is_rate:
        return float(values.mean()), wilson_interval(int(values.sum()), values.size)
    return float(values.mean()), mean_interval(values.ravel())


def compare_methods(
    tasks: Sequence[Evaluation], measure: Measure, *, single_runs: bool
) -> tuple[list[MethodSummary], list[MethodComparison]]:
    """Summarise the methods over some tasks, on each of which every method has all its runs.

    Without ``single_runs``, an agent alone is only compared with the methods of several runs.
    """
    groups = [group_runs(task.sources) for task in tasks]
    runs = {name: [group[name] for group in groups] for name in (groups[0] if groups else ())}
    wanted = [name for name in runs if single_runs or len(groups[0][name]) > 1]
    if not wanted:
        return [], []

    def scores_by(kind: Measure) -> dict[str, MethodScores]:
        methods = []
        for by_task in runs.values():
            values = [
                [values_of(task.rows_by_agent[run.name], kind) for run in on_task]
                for task, on_task in zip(tasks, by_task, strict=True)
            ]
            identities = {tuple((run.name, run.fingerprint) for run in each) for each in by_task}
            methods.append((np.array(values).swapaxes(0, 1), len(identities) == 1))
        return dict(zip(runs, scores_of(methods), strict=True))

    rates = scores_by(RATE)
    scores, summaries = rates if measure.is_rate else scores_by(measure), []
    for name in wanted:
        iqm, measured = (estimate(interquartile_mean, each[name]) for each in (rates, scores))
        names = list(dict.fromkeys(run.name for on_task in runs[name] for run in on_task))
        figures = iqm.value, iqm.ci_over_runs, iqm.ci_over_levels, iqm.ci, profile_of(rates[name])
        summaries.append(MethodSummary(name, names, len(groups[0][name]), *figures, measured))
    ranking = sorted(scores, key=lambda x: -measure.sign * interquartile_mean(scores[x].values))
    return summaries, [
        MethodComparison(
            first,
            second,
            estimate(iqm_difference, scores[first], scores[second]),
            estimate(probability_of_improvement, *[scores[first], scores[second]][:: measure.sign]),
        )
        for first, second in combinations(ranking, 2)
        if first in wanted or second in wanted
    ]


@dataclass(frozen=True)
class MethodScores:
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


def scores_of(methods: Sequence[tuple[NDArray[Any], bool]]) -> list[MethodScores]:
    """Score each method from its episodes, by (run, task, seed), and its ``same_runs``.

    All of them get the same resamples of the seeds, which pairs them.
    """
    episodes = np.concatenate([each for each, _ in methods])
    ends = np.cumsum([len(each) for each, _ in methods])[:-1]
    resampled: Sequence[Floats | None] = [None] * len(methods)
    if episodes.shape[-1] > 1:
        resampled = np.split(_on_resampled_seeds(episodes), ends, axis=1)
    return [
        MethodScores(each.mean(axis=-1), rates, same_runs)
        for (each, same_runs), rates in zip(methods, resampled, strict=True)
    ]


def _on_resampled_seeds(episodes: NDArray[Any]) -> Floats:
    seeds, rng = episodes.shape[-1], np.random.default_rng(_STREAM_OF_SEEDS)
    columns = episodes.reshape(-1, seeds).T.astype(np.float32)
    batch, counts = max(1, _VALUES_PER_BATCH // seeds), []
    for start in range(0, _RESAMPLES, batch):
        draws = rng.integers(seeds, size=(min(batch, _RESAMPLES - start), seeds))
        uses = np.array([np.bincount(row, minlength=seeds) for row in draws], np.float32)
        counts.append(uses @ columns)  # These are whole numbers, so equal scores stay equal.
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
    """Compute a statistic of one or two methods' scores, with percentile bootstrap intervals."""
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
    return Estimate(value, only_runs, over_levels, over_runs(on_seeds) or over_levels or only_runs)


def profile_of(method: MethodScores) -> Profile:
    thresholds = np.unique([0, *method.values.flat]).tolist()
    shares = [float((method.values > each).mean()) for each in thresholds]
    if len(method.values) == 1:
        return Profile(thresholds, shares, None)
    runs = method.drawn_runs(np.random.default_rng(_STREAM_OF_RUNS))
    resamples = _pick(method.values[None], runs)
    band = [_interval((resamples > each).mean(axis=(-2, -1))) for each in thresholds]
    return Profile(thresholds, shares, band)


def _pick(scores: Floats, runs: NDArray[np.intp]) -> Floats:
    return np.take_along_axis(scores, runs, axis=1)


def _interval(resamples: Floats) -> Interval:
    low, high = np.quantile(resamples, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
