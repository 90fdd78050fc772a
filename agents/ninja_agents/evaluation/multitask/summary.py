"""The figures of a sweep or a suite. These classes are the layout of its ``summary.json``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from ninja_agents.evaluation.methods import (
    MethodComparison,
    MethodSummary,
    compare_methods,
    group_runs,
    win_rate_of,
)
from ninja_agents.evaluation.multitask.planning import LeftOut, MultiTaskPlan
from ninja_agents.evaluation.multitask.tasks import Task
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import FORMAT_VERSION, AgentSummary, Summary
from ninja_env import __version__


@dataclass(frozen=True)
class Result:
    """A method's win rate on one task. With several runs, it is their interquartile mean."""

    runs: list[str]
    win_rate: float
    win_rate_ci: Interval | None


@dataclass(frozen=True)
class TaskSummary:
    """Each method's result on one task, and the summary that the task alone would have."""

    name: str
    values: dict[str, float | str]
    results: dict[str, Result]
    summary: Summary

    @property
    def value(self) -> float | str:
        """What stands for it on a plot's axis."""
        return next(iter(self.values.values()))

    def runs_of(self, method: str) -> list[AgentSummary]:
        names = self.results[method].runs if method in self.results else []
        return [agent for agent in self.summary.agents if agent.name in names]


@dataclass(frozen=True)
class MultiTaskSummary:
    """Every task's figures and, for a suite, those of the methods over the ``pooled_tasks``."""

    version: int
    ninja_env_version: str
    sweep: str | None
    suite: str | None
    seeds: str
    tasks: list[TaskSummary]
    pooled_tasks: list[str]
    methods: list[MethodSummary]
    method_comparisons: list[MethodComparison]
    left_out: list[LeftOut]

    @property
    def runs(self) -> dict[str, list[AgentSummary]]:
        """Each method's runs on all the tasks."""
        names = dict.fromkeys(name for task in self.tasks for name in task.results)
        return {name: [run for task in self.tasks for run in task.runs_of(name)] for name in names}


def summarise_tasks(plan: MultiTaskPlan, evaluations: Mapping[str, Evaluation]) -> MultiTaskSummary:
    tasks = [_summarise(x, evaluations[x.name]) for x in plan.tasks.tasks if x.name in evaluations]
    # A mean over the values of a sweep would say more about those values than about the methods.
    pooled = [] if plan.tasks.suite is None else _complete_tasks(tasks)
    methods, comparisons = (
        compare_methods([evaluations[name] for name in pooled], single_runs=True)
        if pooled
        else ([], [])
    )
    return MultiTaskSummary(
        version=FORMAT_VERSION,
        ninja_env_version=__version__,
        sweep=plan.tasks.sweep,
        suite=plan.tasks.suite,
        seeds=tasks[0].summary.seeds,
        tasks=tasks,
        pooled_tasks=pooled,
        methods=methods,
        method_comparisons=comparisons,
        left_out=plan.left_out,
    )


def _summarise(task: Task, evaluation: Evaluation) -> TaskSummary:
    results = {}
    for name, sources in group_runs(evaluation.sources).items():
        runs = [source.name for source in sources]
        results[name] = Result(runs, *win_rate_of([evaluation.rows_by_agent[run] for run in runs]))
    return TaskSummary(task.name, task.values, results, evaluation.summary)


def _complete_tasks(tasks: list[TaskSummary]) -> list[str]:
    """Return the tasks on which every method has as many runs as it has on any."""
    counts = {
        task.name: Counter({name: len(result.runs) for name, result in task.results.items()})
        for task in tasks
    }
    most = Counter[str]()
    for count in counts.values():
        most |= count
    return [name for name, count in counts.items() if count == most]
