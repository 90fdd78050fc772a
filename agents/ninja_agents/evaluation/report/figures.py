"""An evaluation's plots, by the names of their files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from matplotlib.axes import Axes

from ninja_agents import plots
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.methods import MethodSummary, group_runs
from ninja_agents.evaluation.report.breakdowns import win_rates_by_path_length
from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import Summary

Figures: TypeAlias = Mapping[str, Axes]


def figures_of(episodes: EpisodeTable, summary: Summary) -> Figures:
    rates = {agent.name: (agent.win_rate, agent.win_rate_ci) for agent in summary.agents}
    figures = {"win-rates": plots.win_rate_dots(rates, "Win rate")}
    if summary.methods:
        figures |= method_figures(summary.compared_methods, list(group_runs(episodes.sources)))
    if by_length := win_rates_by_path_length(episodes):
        figures["path-length"] = plots.win_rate_curves(
            by_length, "Shortest path to the exit, in steps"
        )
    curves = {source.name: source.curve for source in episodes.sources}
    if any(curves.values()):
        figures["learning"] = plots.learning_curves(curves)
    return figures


def method_figures(methods: Sequence[MethodSummary], names: Sequence[str]) -> Figures:
    """Plot the methods' interquartile means and profiles, in the colours of their ``names``."""
    profiles: dict[str, list[plots.Point]] = {name: [] for name in names}
    for method in methods:
        profile = method.profile
        band: Sequence[Interval | None] = profile.ci_over_runs or [None] * len(profile.shares)
        steps = map(plots.Point, profile.thresholds, profile.shares, band)
        profiles[method.name] = [*steps, plots.Point(1, 0)]
    rates = {method.name: (method.win_rate_iqm, method.ci) for method in methods}
    return {
        "methods": plots.win_rate_dots(rates, "Interquartile mean win rate", names),
        "profiles": plots.performance_profiles(profiles),
    }
