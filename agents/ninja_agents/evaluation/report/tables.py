"""A summary as tables of plain text, for the terminal, the report and the files of tables."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TypeAlias

from ninja_agents.evaluation.episode import ERROR
from ninja_agents.evaluation.report.markup import TextTable
from ninja_agents.evaluation.statistics import Estimate, Interval
from ninja_agents.evaluation.summary import AgentSummary, ErrorSummary, MultiTaskSummary, Summary
from ninja_agents.measure import RATE, Measure
from ninja_env.engine import DIED, TIMEOUT, brief
from ninja_env.envs import STEP_LIMIT

AnySummary: TypeAlias = Summary | MultiTaskSummary

_INTERVAL = "95% interval"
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
        unloaded = (f"{x.agent} could not be loaded, and has no result." for x in summary.left_out)
        return [*unloaded, *warnings, *(player.describe() for player in summary.unfinished)]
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


def describe_observations(agents: Iterable[AgentSummary]) -> str:
    """Say which observation each agent played with."""
    names: dict[str, dict[str, None]] = {}
    for agent in agents:
        keywords = ", ".join(f"{name}={value}" for name, value in agent.observation.items())
        names.setdefault(keywords, {})[agent.name] = None
    return " ".join(f"{', '.join(its)} played with {keywords}." for keywords, its in names.items())


def result_tables(summary: AnySummary) -> list[TextTable]:
    """Return the table of agents or of tasks, followed by each of the others that has any rows."""
    if isinstance(summary, MultiTaskSummary):
        return [_tasks_table(summary)]
    tables = agents_table(summary), *_detail_tables(summary), *_pair_tables(summary)
    return [table for table in tables if table.rows]


def _tasks_table(summary: MultiTaskSummary) -> TextTable:
    """A row for each task, and a column for each method."""
    runs, counts, measure = summary.runs, summary.runs_per_task, summary.measure
    keywords, rows = [name for name in summary.tasks[0].values if name != STEP_LIMIT], []
    for task in summary.tasks:
        cells = dict.fromkeys(runs, "not played")
        for name, result in task.results.items():
            cells[name] = f"{measure.text(result.measure)} ({measure.span(result.measure_ci)})"
        values = (str(task.values[name]) for name in keywords)
        rows.append((*values, f"{task.summary.max_episode_steps:,}", *cells.values()))
    note = _sentences(
        "Win rates, with their 95% intervals." if measure.is_rate else _explained(measure),
        "For several runs, it is their interquartile mean." * (max(counts.values()) > 1),
        _describe_runs(counts),
        _mark_note(run for its in runs.values() for run in its),
    )
    name, title = "sweep" if summary.sweep else "suite", describe_conditions(summary)
    headings = *keywords, "Step limit", *(_marked(*each) for each in runs.items())
    return TextTable(name, title, headings, rows, len(keywords), note)


def agents_table(summary: Summary) -> TextTable:
    """A row for each agent."""
    agents, rows = summary.agents, []
    has_errors, has_replies = any(x.errors for x in agents), any(x.replies for x in agents)
    for x in agents:
        row = {"Agent": _marked(x.name, [x]), "Win rate": f"{x.win_rate:.1%}"}
        row[_INTERVAL] = RATE.span(x.win_rate_ci)
        for outcome in (DIED, TIMEOUT, ERROR) if has_errors else (DIED, TIMEOUT):
            row[outcome.capitalize()] = f"{x.outcomes.get(outcome, 0) / x.episodes:.1%}"
        if has_replies:
            row["Invalid replies"] = f"{x.invalid_replies:,}" if x.replies else ""
        row |= {"Return": f"{x.mean_return:z.2f}", "Steps": f"{x.mean_steps:.1f}"}
        rows.append((*row.values(), *(f"{mean:z.2f}" for mean in x.mean_scores.values())))
    headings = *row, *(name.replace("_", " ").capitalize() for name in agents[0].mean_scores)
    sights = {(x.observation.get("view"), str(x.observation.get("hide"))) for x in agents}
    is_unsolved = summary.regret_asked and summary.optimum is None
    is_unequal = len(sights) > 1 or any("screen" in x.observation for x in agents)
    note = _sentences(
        _mark_note(agents),
        "(No regret: a level is past the solver's limits.)" * is_unsolved,
        describe_observations(agents) * is_unequal,
    )
    return TextTable("agents", describe_conditions(summary), headings, rows, note=note)


def _detail_tables(summary: Summary) -> Iterator[TextTable]:
    """Yield those of the game's measure, of regret, of achievements and of the levels of a set."""
    agents, measure, names = summary.agents, summary.measure, [x.name for x in summary.agents]
    rows: list[tuple[str, ...]]
    if not measure.is_rate:
        title = f"The game's measure: {measure.label}"
        headings = ["Agent", measure.label.capitalize(), _INTERVAL]
        rows = [(x.name, measure.text(x.measure), measure.span(x.measure_ci)) for x in agents]
        yield TextTable("measure", title, headings, rows, note=_explained(measure))

    if summary.optimum is not None:
        title = f"Regret: points of win probability lost against the optimum, {summary.optimum:.1%}"
        headings, rows = ["Agent", "Regret", _INTERVAL], []
        if has_replies := any(x.replies for x in agents):
            headings += ["From its moves", "From invalid replies"]
        for x in agents:
            regret, invalid = x.regret or 0.0, x.invalid_regret or 0.0
            parts = map(RATE.number, (regret - invalid, invalid) if has_replies else ())
            rows.append((x.name, RATE.number(regret), RATE.span(x.regret_ci), *parts))
        yield TextTable("regret", title, headings, rows)

    if achievements := agents[0].achievement_rates:
        rows = [
            (name.replace("_", " "), *(f"{x.achievement_rates[name]:.1%}" for x in agents))
            for name in achievements
        ]
        rows.append(("Crafter's score", *(f"{x.crafter_score:.1f}" for x in agents)))
        yield TextTable("achievements", "Achievements", ("Achievement", *names), rows)

    levels, note, rows = summary.levels, "", []
    if len(levels) > _MOST_LEVELS:
        note = f"These are the hardest {_MOST_LEVELS} of {len(levels):,}. summary.json has all."
        levels = sorted(levels, key=lambda level: sum(level.win_rate.values()))[:_MOST_LEVELS]
    for level in levels:
        rates = (f"{rate:.1%}" for rate in level.win_rate.values())
        rows.append((f"{level.index} {level.name}".strip(), f"{level.episodes:,}", *rates))
    headings = ["Level", "Episodes", *names]
    yield TextTable("levels", "Win rate on each level", headings, rows, note=note)


def _pair_tables(summary: Summary) -> Iterator[TextTable]:
    """Compare each pair of agents or, if there are too many, each agent with the next best."""
    pairs, measure, note = summary.comparisons, summary.measure, ""
    if len(pairs) > _MOST_PAIRS:
        note = f"Holm's p allows for all {len(pairs):,} pairs, which summary.json has."
        ranking = sorted(summary.agents, key=lambda agent: -measure.sign * agent.measure)
        neighbours = set(pairwise(agent.name for agent in ranking))
        pairs = [pair for pair in pairs if (pair.first, pair.second) in neighbours]
    leads, regrets = [], []
    for x in pairs:
        lead = _lead(measure, x.measure_difference, x.measure_difference_ci)
        leads.append((x.first, x.second, *lead, _p_value(x.p_value), _p_value(x.p_value_holm)))
        if x.regret_difference is not None:
            lead = _lead(RATE, x.regret_difference, x.regret_difference_ci)
            regrets.append((x.first, x.second, *lead))
    headings = "Agent", "Against", "Difference", _INTERVAL
    title = f"Paired differences in {measure.label}{', in points' * measure.is_rate}"
    yield TextTable("differences", title, (*headings, "p", "Holm's p"), leads, 2, note)
    title = "Paired differences in regret, in points"
    yield TextTable("regret-differences", title, headings, regrets, 2)


def method_tables(summary: AnySummary) -> Iterator[TextTable]:
    """Yield the tables of the methods, of their differences, and of their chances to be better."""
    methods, pairs, measure = summary.compared_methods, summary.method_comparisons, summary.measure
    agents, over = [x for task in summary.by_task.values() for x in task.agents], ""
    if isinstance(summary, MultiTaskSummary):
        pooled = [str(task.value) for task in summary.tasks if task.name in summary.pooled_tasks]
        over = f"Over {', '.join(pooled)}."
        over += " On the other tasks, some method lacks runs." * (len(pooled) < len(summary.tasks))
    if methods:
        title = f"Interquartile mean (IQM) of each method's {measure.label}{'s' * measure.is_rate}"
        names = [(_marked(x.name, [run for run in agents if run.name in x.runs]),) for x in methods]
        counts = {method.name: method.runs_per_task for method in methods}
        note = _sentences(over, _mark_note(agents), _describe_runs(counts))
        columns = _estimates(("Method", "IQM"), names, [x.measure_iqm for x in methods], measure)
        yield TextTable("methods", title, *columns, note=note)
    if pairs:
        both = [(pair.first, pair.second) for pair in pairs]
        title = f"Differences in IQM{', in points' * measure.is_rate}"
        leads = [pair.iqm_difference for pair in pairs]
        columns = _estimates(("Method", "Against", "Difference"), both, leads, measure, signed=True)
        yield TextTable("method-differences", title, *columns, 2)
        title = "Probability of improvement: that a run of one method beats a run of the other"
        chances = [pair.probability_of_improvement for pair in pairs]
        columns = _estimates(("Method", "Against", "Probability"), both, chances, RATE)
        yield TextTable("improvement", title, *columns, 2)


def _estimates(
    headings: Sequence[str],
    names: Sequence[Sequence[str]],
    estimates: Sequence[Estimate],
    measure: Measure,
    signed: bool = False,
) -> tuple[Sequence[str], list[tuple[str, ...]]]:
    """Return the headings and the rows. An interval has parts only if there are several runs."""
    count, rows = 3 if any(each.ci_over_runs for each in estimates) else 1, []
    for its, x in zip(names, estimates, strict=True):
        spans = [measure.span(ci, signed) for ci in (x.ci, x.ci_over_runs, x.ci_over_levels)]
        value = measure.number(x.value, signed) if signed else measure.text(x.value)
        rows.append((*its, value, *spans[:count]))
    return (*headings, *(_INTERVAL, "Over runs", "Over levels")[:count]), rows


def _describe_runs(counts: Mapping[str, int]) -> str:
    """Say how many runs each method has, if it has several."""
    several = {name: count for name, count in counts.items() if count > 1}
    if not several:
        return ""
    text = f"Runs: {', '.join(f'{count} of {name}' for name, count in several.items())}."
    if min(several.values()) < _FEWEST_RUNS:
        text += f" With fewer than {_FEWEST_RUNS} runs, an interval over runs is too narrow."
    return text


def _explained(measure: Measure) -> str:
    cost = " Lower is better, and an episode that is not won adds its step limit."
    return f"Mean {measure.label}, with its 95% interval.{cost * measure.lower_is_better}"


def _marked(name: str, runs: Iterable[AgentSummary]) -> str:
    return f"{name} *" if any(run.privileged for run in runs) else name


def _mark_note(runs: Iterable[AgentSummary]) -> str:
    return "* privileged: reads the whole map." if any(run.privileged for run in runs) else ""


def _lead(measure: Measure, difference: float, ci: Interval | None) -> tuple[str, str]:
    return measure.number(difference, signed=True), measure.span(ci, signed=True)


def _p_value(p: float) -> str:
    return f"<{_SMALLEST_SHOWN_P}" if p < _SMALLEST_SHOWN_P else f"{p:.3f}"


def _sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))
