"""A summary as tables of plain text, for the terminal, the report and the files of tables."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ninja_agents.evaluation.bootstrap import Estimate
from ninja_agents.evaluation.episode import ERROR
from ninja_agents.evaluation.methods import MethodComparison, MethodSummary
from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import AgentSummary, ErrorSummary, Summary
from ninja_agents.impossible import describe_impossible
from ninja_env.engine import DIED, TIMEOUT

PRIVILEGED_MARK = "*"
PRIVILEGED_NOTE = f"{PRIVILEGED_MARK} privileged: reads the whole map."
_SMALLEST_SHOWN_P = 0.001
_MOST_PAIRS = 10
_MOST_LEVELS = 30
_FEWEST_RUNS = 10
_LONGEST_SEEDS = 60


@dataclass(frozen=True)
class TextTable:
    """A table whose first ``name_columns`` columns hold names. The other columns hold figures.

    Attributes:
        name: That of its files.
    """

    name: str
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    name_columns: int = 1
    note: str = ""


def describe_conditions(summary: Summary, what: str = "", with_split: bool = True) -> str:
    """Return one line that says what was played. ``what`` takes the place of the id."""
    count = summary.agents[0].episodes
    split = f" {summary.split}" if with_split else ""
    seeds = f"{count:,}{split} seed{'' if count == 1 else 's'}"
    isolated = ", isolated" if summary.isolation else ""
    return f"{what or summary.env_id}, {seeds}, {summary.sampling} actions{isolated}"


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
    methods = method_tables(summary.compared_methods, summary.method_comparisons, summary.agents)
    return [*agent_tables(summary), *methods]


def agent_tables(summary: Summary) -> list[TextTable]:
    """Return the table of agents, followed by each of the other tables that has any rows."""
    tables = (
        agents_table(summary),
        _regret_table(summary),
        _achievements_table(summary),
        _levels_table(summary),
        _comparisons_table(summary),
    )
    return [table for table in tables if table.rows]


def agents_table(summary: Summary) -> TextTable:
    """A row for each agent."""
    sights = {(x.observation["view"], str(x.observation.get("hide"))) for x in summary.agents}
    notes = (
        (any(agent.privileged for agent in summary.agents), PRIVILEGED_NOTE),
        (
            summary.regret_asked and summary.optimum is None,
            "(No regret: a level is past the solver's limits.)",
        ),
        (len(sights) > 1, describe_observations(summary.agents)),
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
        "agents",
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
                marked_name(agent.name, [agent]),
                f"{agent.win_rate:.1%}",
                span(agent.win_rate_ci),
                f"{agent.outcomes[DIED] / agent.episodes:.1%}",
                f"{agent.outcomes[TIMEOUT] / agent.episodes:.1%}",
                *(faults[heading](agent) for heading in faults),
                f"{agent.mean_return:z.2f}",
                f"{agent.mean_steps:.1f}",
                *(f"{mean:z.2f}" for mean in agent.mean_scores.values()),
            )
            for agent in summary.agents
        ],
        note=" ".join(note for applies, note in notes if applies),
    )


def marked_name(name: str, runs: Sequence[AgentSummary]) -> str:
    """Return the name of an agent or a method, with a mark for each advantage that it had."""
    marks = [PRIVILEGED_MARK] * any(run.privileged for run in runs)
    return " ".join([name, *marks, *["(tampered)"] * any(run.tampered for run in runs)])


def describe_observations(agents: Iterable[AgentSummary]) -> str:
    """Say which observation each agent played with."""
    names: dict[str, dict[str, None]] = {}
    for agent in agents:
        keywords = ", ".join(f"{name}={value}" for name, value in agent.observation.items())
        names.setdefault(keywords, {})[agent.name] = None
    return " ".join(f"{', '.join(its)} played with {keywords}." for keywords, its in names.items())


def _regret_table(summary: Summary) -> TextTable:
    """A row for each agent, if the levels were solved."""
    return TextTable(
        "regret",
        f"Regret: points of win probability lost against the optimum, {summary.optimum or 0:.1%}",
        ("Agent", "Regret", "95% interval"),
        [
            (agent.name, f"{100 * agent.regret:z.1f}", span(agent.regret_ci))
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
    headings = ("Achievement", *(agent.name for agent in agents))
    return TextTable("achievements", "Achievements", headings, rows)


def _levels_table(summary: Summary) -> TextTable:
    """A row for each level of a set or, if there are too many, for each of the hardest."""
    levels, note = summary.levels, ""
    if len(levels) > _MOST_LEVELS:
        note = f"These are the hardest {_MOST_LEVELS} of {len(levels):,}. summary.json has all."
        levels = sorted(levels, key=lambda level: sum(level.win_rate.values()))[:_MOST_LEVELS]
    counts = ["episodes", *(["impossible"] if summary.impossible else [])]
    return TextTable(
        "levels",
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


def _comparisons_table(summary: Summary) -> TextTable:
    """A row for each pair of agents or, if there are too many, for each with the next best."""
    pairs = summary.comparisons
    if len(pairs) > _MOST_PAIRS:
        ranking = sorted(summary.agents, key=lambda agent: agent.win_rate, reverse=True)
        neighbours = set(pairwise(agent.name for agent in ranking))
        pairs = [pair for pair in pairs if (pair.first, pair.second) in neighbours]
    return TextTable(
        "differences",
        "Paired differences in win rate, in points",
        ("Agent", "Against", "Difference", "95% interval", "p", "Holm's p"),
        [
            (
                pair.first,
                pair.second,
                f"{100 * pair.win_rate_difference:+z.1f}",
                span(pair.win_rate_difference_ci, "+z.1f"),
                _p_value(pair.p_value),
                _p_value(pair.p_value_holm),
            )
            for pair in pairs
        ],
        name_columns=2,
        note=f"Holm's p allows for all {len(summary.comparisons):,} pairs, which summary.json has."
        if len(pairs) < len(summary.comparisons)
        else "",
    )


def _p_value(p: float) -> str:
    return f"<{_SMALLEST_SHOWN_P}" if p < _SMALLEST_SHOWN_P else f"{p:.3f}"


def method_tables(
    methods: Sequence[MethodSummary],
    pairs: Sequence[MethodComparison],
    agents: Sequence[AgentSummary],
    note: str = "",
) -> list[TextTable]:
    """Return the tables of the methods, of their differences, and of their chances to be better."""
    runs = {method.name: [x for x in agents if x.name in method.runs] for method in methods}
    notes = (
        note,
        PRIVILEGED_NOTE if any(agent.privileged for agent in agents) else "",
        describe_runs({method.name: method.runs_per_task for method in methods}),
    )
    tables = [
        _estimates_table(
            "methods",
            "Interquartile mean (IQM) of each method's win rates",
            ("Method", "IQM"),
            {(marked_name(x.name, runs[x.name]),): x.iqm for x in methods},
            note=" ".join(filter(None, notes)),
        ),
        _estimates_table(
            "method-differences",
            "Differences in IQM, in points",
            ("Method", "Against", "Difference"),
            {(pair.first, pair.second): pair.iqm_difference for pair in pairs},
            signed=True,
        ),
        _estimates_table(
            "improvement",
            "Probability of improvement: that a run of one method beats a run of the other",
            ("Method", "Against", "Probability"),
            {(pair.first, pair.second): pair.probability_of_improvement for pair in pairs},
        ),
    ]
    return [table for table in tables if table.rows]


def describe_runs(counts: Mapping[str, int]) -> str:
    """Say how many runs each method has, if it has several."""
    several = {name: count for name, count in counts.items() if count > 1}
    if not several:
        return ""
    text = f"Runs: {', '.join(f'{count} of {name}' for name, count in several.items())}."
    if min(several.values()) < _FEWEST_RUNS:
        text += f" With fewer than {_FEWEST_RUNS} runs, an interval over runs is too narrow."
    return text


def _estimates_table(
    name: str,
    title: str,
    headings: tuple[str, ...],
    estimates: Mapping[tuple[str, ...], Estimate],
    note: str = "",
    signed: bool = False,
) -> TextTable:
    style, unit = ("+z.1f", "") if signed else ("z.1f", "%")
    intervals = {"95% interval": "ci"}
    if any(each.ci_over_runs for each in estimates.values()):
        intervals |= {"Over runs": "ci_over_runs", "Over levels": "ci_over_levels"}
    return TextTable(
        name,
        title,
        (*headings, *intervals),
        [
            (
                *names,
                f"{100 * each.value:{style}}{unit}",
                *(span(getattr(each, field), style) for field in intervals.values()),
            )
            for names, each in estimates.items()
        ],
        name_columns=len(headings) - 1,
        note=note,
    )


def span(interval: Interval | None, style: str = "z.1f") -> str:
    """Write an interval in points."""
    if interval is None:
        return "none"
    return f"{100 * interval[0]:{style}} to {100 * interval[1]:{style}}"
