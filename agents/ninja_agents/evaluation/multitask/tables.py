"""The summary of a sweep or a suite, as tables and warnings."""

from __future__ import annotations

from statistics import fmean

from ninja_agents.evaluation import tables
from ninja_agents.evaluation.multitask.summary import MultiTaskSummary, Result
from ninja_agents.evaluation.summary import ErrorSummary
from ninja_agents.evaluation.tables import TextTable
from ninja_env.engine import TIMEOUT
from ninja_env.envs import STEP_LIMIT

_NOTABLE_TIMEOUTS = 0.05


def describe_tasks(summary: MultiTaskSummary) -> str:
    """Return one line that says what was played."""
    first = summary.tasks[0].summary
    what = f"{first.env_id} by {summary.sweep}" if summary.sweep else f"Suite {summary.suite}"
    return tables.describe_conditions(
        first, what, with_split="split" not in summary.tasks[0].values
    )


def tasks_table(summary: MultiTaskSummary) -> TextTable:
    """A row for each task, and a column for each method."""
    runs = summary.runs
    keywords = [name for name in summary.tasks[0].values if name != STEP_LIMIT]
    counts = {name: max(len(task.runs_of(name)) for task in summary.tasks) for name in runs}
    is_privileged = any(run.privileged for its in runs.values() for run in its)
    notes = (
        "Win rates, with their 95% intervals.",
        "For several runs, it is their interquartile mean." if max(counts.values()) > 1 else "",
        tables.describe_runs(counts),
        tables.PRIVILEGED_NOTE if is_privileged else "",
    )
    return TextTable(
        "sweep" if summary.sweep else "suite",
        describe_tasks(summary),
        (*keywords, "Step limit", *(tables.marked_name(*each) for each in runs.items())),
        [
            (
                *(str(task.values[name]) for name in keywords),
                f"{task.summary.max_episode_steps:,}",
                *(_cell(task.results.get(name)) for name in runs),
            )
            for task in summary.tasks
        ],
        name_columns=len(keywords),
        note=" ".join(filter(None, notes)),
    )


def _cell(result: Result | None) -> str:
    if result is None:
        return "not played"
    return f"{result.win_rate:.1%} ({tables.span(result.win_rate_ci)})"


def pooled_tables(summary: MultiTaskSummary) -> list[TextTable]:
    """Return the tables that compare the methods over a suite."""
    pooled = [str(task.value) for task in summary.tasks if task.name in summary.pooled_tasks]
    note = f"Over {', '.join(pooled)}."
    if len(pooled) < len(summary.tasks):
        note += " On the other tasks, some method lacks runs."
    agents = [run for runs in summary.runs.values() for run in runs]
    return tables.method_tables(summary.methods, summary.method_comparisons, agents, note)


def task_warnings(summary: MultiTaskSummary) -> list[str]:
    """Return a sentence or two for each reason why the figures may mislead."""
    missed: dict[str, list[str]] = {}
    for each in summary.left_out:
        missed.setdefault(each.agent, []).append(each.task)
    places: dict[str, list[str]] = {}
    for task in summary.tasks:
        for warning in tables.warnings_of(task.summary):
            places.setdefault(warning, []).append(task.name)
    return [
        *(f"{agent} cannot play {', '.join(tasks)}." for agent, tasks in missed.items()),
        *(
            warning if len(tasks) == len(summary.tasks) else f"For {', '.join(tasks)}: {warning}"
            for warning, tasks in places.items()
        ),
        *_step_limit_warning(summary),
    ]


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


def errors_of(summary: MultiTaskSummary) -> dict[str, list[ErrorSummary]]:
    """Return each agent's errors on the first task where it has any."""
    first: dict[str, tuple[str, list[ErrorSummary]]] = {}
    for task in summary.tasks:
        for agent in task.summary.agents:
            if agent.errors:
                first.setdefault(agent.name, (f"{agent.name} on {task.name}", agent.errors))
    return dict(first.values())
