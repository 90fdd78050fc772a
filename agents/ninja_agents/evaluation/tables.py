"""A summary as tables of plain text, for the terminal and the report alike."""

from __future__ import annotations

from dataclasses import dataclass

from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import Comparison, Summary

PRIVILEGED_MARK = "*"
_SMALLEST_SHOWN_P = 0.001


@dataclass(frozen=True)
class TextTable:
    """A table whose first ``name_columns`` hold names, and the rest figures."""

    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    name_columns: int = 1
    note: str = ""


def describe_conditions(summary: Summary) -> str:
    """One line that says what was played."""
    count = summary.agents[0].episodes
    seeds = f"{count:,} {summary.split} seed{'' if count == 1 else 's'}"
    return f"{summary.env_id}, {seeds}, {summary.sampling} actions"


def agents_table(summary: Summary) -> TextTable:
    """A row for each agent."""
    privileged = any(agent.privileged for agent in summary.agents)
    return TextTable(
        describe_conditions(summary),
        ("Agent", "Win rate", "95% interval", "Died", "Timeout", "Return", "Steps"),
        [
            (
                f"{agent.name} {PRIVILEGED_MARK}" if agent.privileged else agent.name,
                f"{agent.win_rate:.1%}",
                _span(agent.win_rate_ci),
                f"{agent.outcomes['died'] / agent.episodes:.1%}",
                f"{agent.outcomes['timeout'] / agent.episodes:.1%}",
                f"{agent.mean_return:.2f}",
                f"{agent.mean_steps:.1f}",
            )
            for agent in summary.agents
        ],
        note=f"{PRIVILEGED_MARK} privileged: reads the whole map" if privileged else "",
    )


def comparisons_table(comparisons: list[Comparison]) -> TextTable:
    """A row for each pair of agents."""
    return TextTable(
        "Paired differences in win rate, in points",
        ("Agent", "Against", "Difference", "95% interval", "p"),
        [
            (
                pair.first,
                pair.second,
                f"{100 * pair.win_rate_difference:+.1f}",
                _span(pair.win_rate_difference_ci, "+.1f"),
                f"<{_SMALLEST_SHOWN_P}"
                if pair.p_value < _SMALLEST_SHOWN_P
                else f"{pair.p_value:.3f}",
            )
            for pair in comparisons
        ],
        name_columns=2,
    )


def methods_table(summary: Summary) -> TextTable:
    """A row for each method with several runs."""
    return TextTable(
        "Training runs of one method",
        ("Runs", "IQM win rate", "95% over runs", "95% over levels"),
        [
            (
                ", ".join(method.runs),
                f"{method.win_rate_iqm:.1%}",
                _span(method.ci_over_runs),
                _span(method.ci_over_levels),
            )
            for method in summary.methods
        ],
        note="With fewer than ten runs, the interval over runs is too narrow."
        if any(len(method.runs) < 10 for method in summary.methods)
        else "",
    )


def _span(interval: Interval | None, style: str = ".1f") -> str:
    if interval is None:
        return "none"
    return f"{100 * interval[0]:{style}} to {100 * interval[1]:{style}}"
