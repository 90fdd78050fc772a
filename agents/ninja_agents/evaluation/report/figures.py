"""An evaluation's plots, by the names of their files."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from statistics import fmean
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from ninja_agents import plots
from ninja_agents.evaluation.report.tables import AnySummary
from ninja_agents.evaluation.statistics import (
    Interval,
    MethodScores,
    estimate,
    interquartile_mean,
    unseen_share,
)
from ninja_agents.evaluation.summary import MultiTaskSummary, Rows, group_runs, measure_of, runs_in
from ninja_agents.measure import RATE, Measure
from ninja_agents.plots import DataPoint
from ninja_agents.spec import AgentSpec
from ninja_env.engine import WIN_RATE

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation, MultiTaskEvaluation

Figures: TypeAlias = dict[str, Axes]

_MOST_GROUPS = 8
_FEWEST_SEEDS_PER_GROUP = 60


def figures_of(results: Evaluation | MultiTaskEvaluation) -> Figures:
    summary, (episodes, *_) = results.summary, results.evaluations.values()
    if isinstance(summary, MultiTaskSummary):
        return {**_tasks_figure(summary), **_method_figures(summary, list(summary.runs))}
    measure, agents = summary.measure, summary.agents
    rates = {agent.name: (agent.win_rate, agent.win_rate_ci) for agent in agents}
    figures = {"win-rates": plots.dots_of(rates, RATE, "Win rate")}
    if not measure.is_rate:
        means = {agent.name: (agent.measure, agent.measure_ci) for agent in agents}
        figures["measure"] = plots.dots_of(means, measure, f"Mean {measure.label}")
    methods = group_runs(episodes.sources)
    figures |= _method_figures(summary, [*methods])
    if by_length := win_rates_by_path_length(episodes):
        label = "Shortest path to the exit, in steps"
        figures["path-length"] = plots.curves_of(by_length, RATE, label)
    curves = {
        name: mean_curve([_curve_of(x, measure.name) for x in runs], unseen_by(runs, measure))
        for name, runs in methods.items()
    }
    if any(curves.values()):
        figures["learning"] = plots.learning_curves({"": curves}, measure)
    return figures


def mean_curve(curves: Sequence[Sequence[tuple[int, float]]], unseen: float = 0) -> list[DataPoint]:
    """Return the interquartile mean and its interval at the steps that all the curves have."""
    runs = [dict(curve) for curve in curves]
    common = (steps for steps in runs[0] if all(steps in run for run in runs))
    scores = {steps: np.array([[run[steps]] for run in runs]) for steps in common}
    means = {
        k: estimate(interquartile_mean, MethodScores(x, None, True, unseen))
        for k, x in scores.items()
    }
    return [DataPoint(steps, iqm.value, iqm.ci_over_runs) for steps, iqm in means.items()]


def unseen_by(runs: Sequence[AgentSpec], measure: Measure) -> float:
    """Return the `MethodScores.unseen` of some runs' validations."""
    counts = (run.record.config.get("validation_episodes") for run in runs if run.record)
    known = [count for count in counts if isinstance(count, int) and count > 0]
    return unseen_share(min(known)) if known and measure.is_rate else 0.0


def _curve_of(run: AgentSpec, measure: str) -> Sequence[tuple[int, float]]:
    if run.record is None or run.record.suite:
        return ()
    return run.curves.get("", ()) if run.record.training.get("measure", WIN_RATE) == measure else ()


def _tasks_figure(summary: MultiTaskSummary) -> Figures:
    values = [task.value for task in summary.tasks]
    numbers = [value for value in values if not isinstance(value, str)]
    is_numeric = len(numbers) == len(values)
    curves: dict[str, list[DataPoint]] = {name: [] for name in summary.runs}
    for x, task in zip(numbers if is_numeric else range(len(values)), summary.tasks, strict=True):
        for name, result in task.results.items():
            curves[name].append(DataPoint(x, result.measure, result.measure_ci))
    label = summary.sweep or ""
    if is_numeric:
        ordered = {name: sorted(points) for name, points in curves.items()}
        axes = plots.curves_of(ordered, summary.measure, label, numbers)
    else:
        axes = plots.bars_of(curves, summary.measure, label, list(map(str, values)))
    return {"sweep" if summary.sweep else "suite": axes}


def _method_figures(summary: AnySummary, names: Sequence[str]) -> Figures:
    """Plot the methods' interquartile means and profiles, in the colours of their ``names``."""
    methods, measure = summary.compared_methods, summary.measure
    if not summary.methods:
        return {}
    profiles: dict[str, list[DataPoint]] = {name: [] for name in names}
    for method in methods:
        profile = method.profile
        band: Sequence[Interval | None] = profile.ci_over_runs or [None] * len(profile.shares)
        steps = map(DataPoint, profile.thresholds, profile.shares, band)
        profiles[method.name] = [*steps, DataPoint(1, 0, band[-1])]
    means = {x.name: (x.measure_iqm.value, x.measure_iqm.ci) for x in methods}
    return {
        "methods": plots.dots_of(means, measure, f"Interquartile mean {measure.label}", names),
        "profiles": plots.performance_profiles(profiles),
    }


def win_rates_by_path_length(episodes: Evaluation) -> dict[str, list[DataPoint]]:
    """Return each method's win rate at the mean path length of each group of similar seeds.

    The groups are about equally large. The result is empty if the game has no path length, or if
    all the seeds have the same one.
    """
    lengths = {row.seed: row.path_length for row in episodes.rows if row.path_length is not None}
    if len(set(lengths.values())) < 2:
        return {}
    count = max(2, min(_MOST_GROUPS, len(lengths) // _FEWEST_SEEDS_PER_GROUP))
    edges = np.quantile(list(lengths.values()), np.arange(1, count) / count)
    places = np.searchsorted(edges, list(lengths.values()))
    groups = [{*compress(lengths, places == place)} for place in np.unique(places)]

    def point(runs: list[Rows], seeds: set[int]) -> DataPoint:
        played = [[row for row in rows if row.seed in seeds] for rows in runs]
        return DataPoint(fmean(lengths[seed] for seed in seeds), *measure_of(played, RATE))

    return {name: [point(runs, x) for x in groups] for name, runs in runs_in(episodes).items()}
