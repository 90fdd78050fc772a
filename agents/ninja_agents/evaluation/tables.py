"""A summary as tables of plain text, for the terminal, the report and the files of tables."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TypeAlias

from ninja_agents.evaluation.episode import ERROR
from ninja_agents.evaluation.markup import TextTable
from ninja_agents.evaluation.methods import Estimate
from ninja_agents.evaluation.summary import (
    AgentSummary,
    Comparison,
    ErrorSummary,
    MultiTaskSummary,
    Summary,
    TaskResult,
)
from ninja_agents.measure import RATE, Measure
from ninja_env.engine import DIED, TIMEOUT, brief
from ninja_env.envs import STEP_LIMIT

AnySummary: TypeAlias = Summary | MultiTaskSummary

PRIVILEGED_MARK = "*"
PRIVILEGED_NOTE = f"{PRIVILEGED_MARK} privileged: reads the whole map."
_SMALLEST_SHOWN_P = 0.001
_MAPS = ("level", "level_set")
_MOST_PAIRS = 10
_MOST_LEVELS = 30
_FEWEST_RUNS = 10
_LONGEST_SEEDS = 60
_NOTABLE_TIMEOUTS = 0.05


def describe_conditions(summary: AnySummary) -> str:
    """Return one line that says what was played."""
    first = next(iter(summary.by_task.values()))
    what, split, count = first.env_id, f" {first.split}", first.agents[0].episodes
    values = {**first.settings, STEP_LIMIT: first.max_episode_steps}
    if rules := [x if x in _MAPS else f"{x}={brief(values.get(x))}" for x in first.inherited]:
        what += f" as trained ({', '.join(rules)})"
    if isinstance(summary, MultiTaskSummary):
        what = f"{what} by {summary.sweep}" if summary.sweep else f"Suite {summary.suite}"
        split *= "split" not in summary.tasks[0].values
    seeds = f"{count:,}{split} seed{'' if count == 1 else 's'}"
    return f"{what}, {seeds}, {first.sampling} actions{', isolated' if first.isolation else ''}"


def warnings_of(summary: AnySummary) -> list[str]:
    """Return a sentence or two for each reason why the figures may mislead."""
    places: dict[str, list[str]] = {}
    for name, task in summary.by_task.items():
        for warning in (x for agent in task.agents for x in _agent_warnings(agent)):
            places.setdefault(warning, []).append(name)
    warnings = [
        warning if len(tasks) == len(summary.by_task) else f"For {', '.join(tasks)}: {warning}"
        for warning, tasks in places.items()
    ]
    if isinstance(summary, Summary):
        return [*warnings, *(player.describe() for player in summary.unfinished)]
    missed: dict[str, list[str]] = {}
    for each in summary.left_out:
        missed.setdefault(each.agent, []).append(each.task)
    absences = (f"{agent} cannot play {', '.join(tasks)}." for agent, tasks in missed.items())
    return [*absences, *warnings, *_step_limit_warning(summary)]


def _step_limit_warning(summary: MultiTaskSummary) -> list[str]:
    """Warn if a sweep has one step limit, which ends more episodes at some values than others."""
    limit, *others = {task.summary.max_episode_steps for task in summary.tasks}
    if summary.sweep is None or others:
        return []
    for name in summary.runs:
        shares = {
            task.name: fmean(run.outcomes[TIMEOUT] / run.episodes for run in task.runs_of(name))
            for task in summary.tasks
            if name in task.results
        }
        where, most = max(shares.items(), key=lambda each: each[1])
        if most - min(shares.values()) >= _NOTABLE_TIMEOUTS:
            return [
                f"The step limit is always {limit:,}, and {name} reaches it in {most:.1%} of its "
                f"episodes at {where}. To tell slow from lost, sweep {STEP_LIMIT} too."
            ]
    return []


def errors_of(summary: AnySummary) -> dict[str, list[ErrorSummary]]:
    """Return each agent's errors on the first task where it has any."""
    first: dict[str, tuple[str, list[ErrorSummary]]] = {}
    for name, task in summary.by_task.items():
        for agent in (agent for agent in task.agents if agent.errors):
            first.setdefault(agent.name, (agent.name + f" on {name}" * bool(name), agent.errors))
    return dict(first.values())


def _agent_warnings(agent: AgentSummary) -> Iterator[str]:
    """Yield a sentence or two for each thing that went wrong with one agent."""
    if agent.warning:
        yield f"{agent.name}: {agent.warning}"
    if errors := agent.outcomes.get(ERROR):
        yield f"{agent.name} failed in {errors:,} of {agent.episodes:,} episodes, counted as lost."
    if agent.invalid_replies:
        yield (
            f"{agent.invalid_replies:,} of the {agent.replies:,} replies of {agent.name} were "
            "invalid. Its figures include the waits or random moves that were played for them."
        )


def describe_error(error: ErrorSummary) -> str:
    """Return a line that says which episodes ended with an error."""
    seeds = textwrap.shorten(error.seeds.replace(",", ", "), _LONGEST_SEEDS, placeholder=" ...")
    return f"{error.cause}, on seed{'s' if error.count > 1 else ''} {seeds}"


def result_tables(summary: AnySummary) -> list[TextTable]:
    """Return the table of agents or of tasks, followed by each of the others that has any rows."""
    if isinstance(summary, MultiTaskSummary):
        return [_tasks_table(summary)]
    makers = agents_table, _measure_table, _regret_table, _achievements_table, _levels_table
    tables = (make(summary) for make in (*makers, _comparisons_table, _regret_comparisons_table))
    return [table for table in tables if table.rows]


def _tasks_table(summary: MultiTaskSummary) -> TextTable:
    """A row for each task, and a column for each method."""
    runs, measure = summary.runs, summary.measure
    keywords = [name for name in summary.tasks[0].values if name != STEP_LIMIT]
    counts = {name: max(len(task.runs_of(name)) for task in summary.tasks) for name in runs}
    is_privileged = any(run.privileged for its in runs.values() for run in its)
    notes = (
        "Win rates, with their 95% intervals." if measure.is_rate else _explained(measure),
        "For several runs, it is their interquartile mean." if max(counts.values()) > 1 else "",
        describe_runs(counts),
        PRIVILEGED_NOTE if is_privileged else "",
    )
    return TextTable(
        "sweep" if summary.sweep else "suite",
        describe_conditions(summary),
        (*keywords, "Step limit", *(marked_name(*each) for each in runs.items())),
        [
            (
                *(str(task.values[name]) for name in keywords),
                f"{task.summary.max_episode_steps:,}",
                *(_cell(task.results.get(name), measure) for name in runs),
            )
            for task in summary.tasks
        ],
        name_columns=len(keywords),
        note=" ".join(filter(None, notes)),
    )


def _cell(result: TaskResult | None, measure: Measure) -> str:
    if result is None:
        return "not played"
    return f"{measure.text(result.measure)} ({measure.span(result.measure_ci)})"


def _explained(measure: Measure) -> str:
    cost = " Lower is better, and an episode that is not won adds its step limit."
    return f"Mean {measure.label}, with its 95% interval.{cost * measure.lower_is_better}"


def agents_table(summary: Summary) -> TextTable:
    """A row for each agent."""
    sights = {(x.observation.get("view"), str(x.observation.get("hide"))) for x in summary.agents}
    notes = (
        (any(agent.privileged for agent in summary.agents), PRIVILEGED_NOTE),
        (
            summary.regret_asked and summary.optimum is None,
            "(No regret: a level is past the solver's limits.)",
        ),
        (
            len(sights) > 1 or any("screen" in x.observation for x in summary.agents),
            describe_observations(summary.agents),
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
    headings = "Agent", "Win rate", "95% interval", "Died", "Timeout"
    return TextTable(
        "agents",
        describe_conditions(summary),
        (*headings, *faults, "Return", "Steps", *scores),
        [
            (
                marked_name(agent.name, [agent]),
                f"{agent.win_rate:.1%}",
                RATE.span(agent.win_rate_ci),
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
    """Return the name of an agent or a method, with a mark if it reads the whole map."""
    return f"{name} {PRIVILEGED_MARK}" if any(run.privileged for run in runs) else name


def describe_observations(agents: Iterable[AgentSummary]) -> str:
    """Say which observation each agent played with."""
    names: dict[str, dict[str, None]] = {}
    for agent in agents:
        keywords = ", ".join(f"{name}={value}" for name, value in agent.observation.items())
        names.setdefault(keywords, {})[agent.name] = None
    return " ".join(f"{', '.join(its)} played with {keywords}." for keywords, its in names.items())


def _measure_table(summary: Summary) -> TextTable:
    """A row for each agent, if the game's measure is not the win rate."""
    measure, agents = summary.measure, [] if summary.measure.is_rate else summary.agents
    return TextTable(
        "measure",
        f"The game's measure: {measure.label}",
        ("Agent", measure.label.capitalize(), "95% interval"),
        [(x.name, measure.text(x.measure), measure.span(x.measure_ci)) for x in agents],
        note=_explained(measure),
    )


def _regret_table(summary: Summary) -> TextTable:
    """A row for each agent, if the levels were solved."""
    parts = ("From its moves", "From invalid replies")
    has_parts = any(agent.invalid_regret is not None for agent in summary.agents)
    return TextTable(
        "regret",
        f"Regret: points of win probability lost against the optimum, {summary.optimum or 0:.1%}",
        ("Agent", "Regret", "95% interval", *parts * has_parts),
        [
            (x.name, RATE.number(x.regret), RATE.span(x.regret_ci))
            + (RATE.number(x.regret - invalid), RATE.number(invalid)) * has_parts
            for x in summary.agents
            if x.regret is not None
            for invalid in [x.invalid_regret or 0.0]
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
    return TextTable(
        "levels",
        "Win rate on each level",
        ("Level", "Episodes", *(agent.name for agent in summary.agents)),
        [
            (
                f"{level.index} {level.name}".strip(),
                f"{level.episodes:,}",
                *(f"{rate:.1%}" for rate in level.win_rate.values()),
            )
            for level in levels
        ],
        note=note,
    )


def _shown_pairs(summary: Summary) -> list[Comparison]:
    """Return each pair of agents or, if there are too many, each agent with the next best."""
    if len(summary.comparisons) <= _MOST_PAIRS:
        return summary.comparisons
    ranking = sorted(summary.agents, key=lambda agent: -summary.measure.sign * agent.measure)
    neighbours = set(pairwise(agent.name for agent in ranking))
    return [pair for pair in summary.comparisons if (pair.first, pair.second) in neighbours]


def _regret_comparisons_table(summary: Summary) -> TextTable:
    return TextTable(
        "regret-differences",
        "Paired differences in regret, in points",
        ("Agent", "Against", "Difference", "95% interval"),
        [
            (x.first, x.second, RATE.number(lead, True), RATE.span(x.regret_difference_ci, True))
            for x in _shown_pairs(summary)
            if (lead := x.regret_difference) is not None
        ],
        name_columns=2,
    )


def _comparisons_table(summary: Summary) -> TextTable:
    pairs, measure = _shown_pairs(summary), summary.measure
    return TextTable(
        "differences",
        f"Paired differences in {measure.label}{', in points' * measure.is_rate}",
        ("Agent", "Against", "Difference", "95% interval", "p", "Holm's p"),
        [
            (
                pair.first,
                pair.second,
                measure.number(pair.measure_difference, signed=True),
                measure.span(pair.measure_difference_ci, signed=True),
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


def method_tables(summary: AnySummary) -> list[TextTable]:
    """Return the tables of the methods, of their differences, and of their chances to be better."""
    methods, pairs, measure = summary.compared_methods, summary.method_comparisons, summary.measure
    agents, note = [x for task in summary.by_task.values() for x in task.agents], ""
    if isinstance(summary, MultiTaskSummary):
        pooled = [str(task.value) for task in summary.tasks if task.name in summary.pooled_tasks]
        note = f"Over {', '.join(pooled)}."
        note += " On the other tasks, some method lacks runs." * (len(pooled) < len(summary.tasks))
    runs = {method.name: [x for x in agents if x.name in method.runs] for method in methods}
    notes = (
        note,
        PRIVILEGED_NOTE if any(agent.privileged for agent in agents) else "",
        describe_runs({method.name: method.runs_per_task for method in methods}),
    )
    tables = [
        _estimates_table(
            "methods",
            f"Interquartile mean (IQM) of each method's {measure.label}{'s' * measure.is_rate}",
            ("Method", "IQM"),
            {(marked_name(x.name, runs[x.name]),): x.measure_iqm for x in methods},
            measure,
            note=" ".join(filter(None, notes)),
        ),
        _estimates_table(
            "method-differences",
            f"Differences in IQM{', in points' * measure.is_rate}",
            ("Method", "Against", "Difference"),
            {(pair.first, pair.second): pair.iqm_difference for pair in pairs},
            measure,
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
    measure: Measure = RATE,
    note: str = "",
    signed: bool = False,
) -> TextTable:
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
                measure.number(each.value, signed) if signed else measure.text(each.value),
                *(measure.span(getattr(each, field), signed) for field in intervals.values()),
            )
            for names, each in estimates.items()
        ],
        name_columns=len(headings) - 1,
        note=note,
    )
