"""A summary as tables of plain text, which both the terminal and the report show."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ninja_agents.evaluation.episode import ERROR
from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import AgentSummary, Comparison, ErrorSummary, Summary
from ninja_agents.impossible import describe_impossible
from ninja_env.engine import DIED, TIMEOUT

PRIVILEGED_MARK = "*"
_SMALLEST_SHOWN_P = 0.001
_MOST_PAIRS = 10
_MOST_LEVELS = 30
_FEWEST_RUNS = 10
_LONGEST_SEEDS = 60


@dataclass(frozen=True)
class TextTable:
    """A table whose first ``name_columns`` columns hold names. The other columns hold figures."""

    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    name_columns: int = 1
    note: str = ""


def describe_conditions(summary: Summary) -> str:
    """Return one line that says what was played."""
    count = summary.agents[0].episodes
    seeds = f"{count:,} {summary.split} seed{'' if count == 1 else 's'}"
    isolated = ", isolated" if summary.isolation else ""
    return f"{summary.env_id}, {seeds}, {summary.sampling} actions{isolated}"


def warnings_of(summary: Summary) -> list[str]:
    """Return a sentence or two for each reason why the figures may mislead."""
    seeds = summary.agents[0].episodes
    return [
        *(warning for agent in summary.agents for warning in agent_warnings(agent)),
        *(describe_impossible(x.count, seeds, "seeds", x.reason) for x in summary.impossible),
    ]


def agent_warnings(agent: AgentSummary) -> Iterator[str]:
    """Yield a sentence or two for each thing that went wrong with one agent."""
    if agent.warning:
        yield f"{agent.name}: {agent.warning}"
    if agent.tampered:
        yield (
            f"{agent.name} tampered with its env in {agent.tampered:,} of {agent.episodes:,} "
            "episodes: its actions give another ending when they are replayed. Its figures do not "
            "count. Use --isolate to keep it from the env."
        )
    if errors := agent.outcomes.get(ERROR):
        yield f"{agent.name} failed in {errors:,} of {agent.episodes:,} episodes, counted as lost."


def describe_error(error: ErrorSummary) -> str:
    """Return a line that says which episodes ended with an error."""
    seeds = textwrap.shorten(error.seeds.replace(",", ", "), _LONGEST_SEEDS, placeholder=" ...")
    return f"{error.cause}, on seed{'s' if error.count > 1 else ''} {seeds}"


def summary_tables(summary: Summary) -> list[TextTable]:
    """Return the table of agents, followed by each of the other tables that has any rows."""
    tables = (
        agents_table(summary),
        _regret_table(summary),
        _achievements_table(summary),
        _levels_table(summary),
        _comparisons_table(_pairs(summary)),
        _methods_table(summary),
    )
    return [table for table in tables if table.rows]


def agents_table(summary: Summary) -> TextTable:
    """A row for each agent."""
    notes = (
        (
            any(agent.privileged for agent in summary.agents),
            f"{PRIVILEGED_MARK} privileged: reads the whole map",
        ),
        (
            summary.regret_asked and summary.optimum is None,
            "(No regret: a level is past the solver's limits.)",
        ),
    )
    scores = [name.replace("_", " ").capitalize() for name in summary.agents[0].mean_scores]
    faults: dict[str, Callable[[AgentSummary], str]] = {}
    if any(agent.errors for agent in summary.agents):
        faults["Error"] = lambda agent: f"{agent.outcomes.get(ERROR, 0) / agent.episodes:.1%}"
    if any(agent.invalid_replies is not None for agent in summary.agents):
        faults["Invalid replies"] = lambda agent: (
            "" if agent.invalid_replies is None else f"{agent.invalid_replies:,}"
        )
    return TextTable(
        describe_conditions(summary),
        (
            "Agent",
            "Win rate",
            "95% interval",
            "Died",
            "Timeout",
            *faults,
            "Return",
            "Steps",
            *scores,
        ),
        [
            (
                _marked_name(agent),
                f"{agent.win_rate:.1%}",
                _span(agent.win_rate_ci),
                f"{agent.outcomes[DIED] / agent.episodes:.1%}",
                f"{agent.outcomes[TIMEOUT] / agent.episodes:.1%}",
                *(faults[heading](agent) for heading in faults),
                f"{agent.mean_return:.2f}",
                f"{agent.mean_steps:.1f}",
                *(f"{mean:.2f}" for mean in agent.mean_scores.values()),
            )
            for agent in summary.agents
        ],
        note=" ".join(note for applies, note in notes if applies),
    )


def _marked_name(agent: AgentSummary) -> str:
    marks = [PRIVILEGED_MARK] * agent.privileged + ["(tampered)"] * bool(agent.tampered)
    return " ".join([agent.name, *marks])


def _regret_table(summary: Summary) -> TextTable:
    """A row for each agent, if the levels were solved."""
    return TextTable(
        f"Regret: points of win probability lost against the optimum, {summary.optimum or 0:.1%}",
        ("Agent", "Regret", "95% interval"),
        [
            (agent.name, f"{100 * agent.regret:.1f}", _span(agent.regret_ci))
            for agent in summary.agents
            if agent.regret is not None
        ],
    )


def _achievements_table(summary: Summary) -> TextTable:
    """A row for each achievement, then Crafter's score."""
    agents = summary.agents
    rows = [
        (name.replace("_", " "), *(f"{agent.achievement_rates[name]:.1%}" for agent in agents))
        for name in agents[0].achievement_rates
    ]
    if rows:
        rows.append(("Crafter's score", *(f"{agent.crafter_score:.1f}" for agent in agents)))
    return TextTable("Achievements", ("Achievement", *(agent.name for agent in agents)), rows)


def _levels_table(summary: Summary) -> TextTable:
    """A row for each level of a set or, if there are too many, for each of the hardest."""
    levels, note = summary.levels, ""
    if len(levels) > _MOST_LEVELS:
        note = f"These are the hardest {_MOST_LEVELS} of {len(levels):,}. summary.json has all."
        levels = sorted(levels, key=lambda level: sum(level.win_rate.values()))[:_MOST_LEVELS]
    counts = ["episodes", *(["impossible"] if summary.impossible else [])]
    return TextTable(
        "Win rate on each level",
        ("Level", *map(str.capitalize, counts), *(agent.name for agent in summary.agents)),
        [
            (
                f"{level.index} {level.name}".strip(),
                *(f"{getattr(level, count):,}" for count in counts),
                *(f"{rate:.1%}" for rate in level.win_rate.values()),
            )
            for level in levels
        ],
        note=note,
    )


def _comparisons_table(comparisons: list[Comparison]) -> TextTable:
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


def _methods_table(summary: Summary) -> TextTable:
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
        note=f"With fewer than {_FEWEST_RUNS} runs, the interval over runs is too narrow."
        if any(len(method.runs) < _FEWEST_RUNS for method in summary.methods)
        else "",
    )


def _pairs(summary: Summary) -> list[Comparison]:
    """Return every pair of agents or, if there are too many, each agent with the next best."""
    if len(summary.comparisons) <= _MOST_PAIRS:
        return summary.comparisons
    ranking = sorted(summary.agents, key=lambda agent: agent.win_rate, reverse=True)
    neighbours = set(pairwise(agent.name for agent in ranking))
    return [pair for pair in summary.comparisons if (pair.first, pair.second) in neighbours]


def _span(interval: Interval | None, style: str = ".1f") -> str:
    if interval is None:
        return "none"
    return f"{100 * interval[0]:{style}} to {100 * interval[1]:{style}}"
