"""Writing the files of a sweep or a suite."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from ninja_agents import plots
from ninja_agents.evaluation.folder import EPISODES, REPLAYS, REPORT, SUMMARY
from ninja_agents.evaluation.multitask import tables
from ninja_agents.evaluation.multitask.summary import MultiTaskSummary
from ninja_agents.evaluation.replays import ReplayFolder, asked_settings, slug_of
from ninja_agents.evaluation.report import Contender, Figures, headline_of, method_figures, render
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.saving import (
    episode_rows,
    write_csv,
    write_for_print,
    write_transcripts,
)
from ninja_env.files import printable, write_text


def write_tasks(
    evaluations: Mapping[str, Evaluation],
    summary: MultiTaskSummary,
    draft: Path,
    folder: Path,
    every_replay: bool,
) -> None:
    """Write the files into ``draft``, from where they will be moved to ``folder``."""
    write_csv(draft / EPISODES, _episode_rows(evaluations))
    write_text(draft / SUMMARY, json.dumps(asdict(summary), indent=2) + "\n")
    write_transcripts(draft, [({"task": name}, each.rows) for name, each in evaluations.items()])
    figures = _figures(summary)
    write_text(draft / REPORT, printable(_report(evaluations, summary, figures)))
    write_for_print(draft, [tables.tasks_table(summary), *tables.pooled_tables(summary)], figures)
    if every_replay:
        for number, (name, evaluation) in enumerate(evaluations.items(), 1):
            part = Path(REPLAYS, f"{number}-{slug_of(name)}")
            replays = ReplayFolder(evaluation, draft / part, folder / part)
            for row in evaluation.rows:
                replays.save(row)


def _episode_rows(evaluations: Mapping[str, Evaluation]) -> Iterator[Sequence[Any]]:
    """Yield one table for all the tasks, with every column that any of them has."""
    rows = {name: episode_rows(evaluation.rows) for name, evaluation in evaluations.items()}
    headings = {name: next(its) for name, its in rows.items()}
    columns = list(dict.fromkeys(column for its in headings.values() for column in its))
    yield ("task", *columns)
    for name, its in rows.items():
        for row in its:
            yield (name, *map(dict(zip(headings[name], row, strict=True)).get, columns))


def _figures(summary: MultiTaskSummary) -> Figures:
    values = [task.value for task in summary.tasks]
    numbers = [value for value in values if not isinstance(value, str)]
    is_numeric = len(numbers) == len(values)
    curves: dict[str, list[plots.Point]] = {name: [] for name in summary.runs}
    for x, task in zip(numbers if is_numeric else range(len(values)), summary.tasks, strict=True):
        for name, result in task.results.items():
            curves[name].append(plots.Point(x, result.win_rate, result.win_rate_ci))
    label = summary.sweep or ""
    if is_numeric:
        ordered = {name: sorted(points) for name, points in curves.items()}
        axes = plots.win_rate_curves(ordered, label, numbers)
    else:
        axes = plots.win_rate_bars(curves, label, list(map(str, values)))
    pooled = method_figures(summary.methods, list(curves)) if summary.methods else {}
    return {"sweep" if summary.sweep else "suite": axes, **pooled}


def _report(
    evaluations: Mapping[str, Evaluation], summary: MultiTaskSummary, figures: Figures
) -> str:
    first, *others = map(asked_settings, evaluations.values())
    pooled = {method.name: (method.win_rate_iqm, method.ci) for method in summary.methods}
    contenders = []
    for name, runs in summary.runs.items():
        rate, ci = pooled.get(name) or (fmean(run.win_rate for run in runs), None)
        contenders.append(Contender(name, rate, ci, runs))
    headline = headline_of(contenders, summary.method_comparisons)
    name = headline.subject.name
    results = [(task.name, task.results[name]) for task in summary.tasks if name in task.results]
    return render(
        "tasks.html",
        summary=summary,
        conditions=tables.describe_tasks(summary),
        asked_settings={
            key: value for key, value in first.items() if all(x.get(key) == value for x in others)
        },
        warnings=tables.task_warnings(summary),
        headline=headline,
        best_first=sorted(results, key=lambda each: -each[1].win_rate),
        figures=figures,
        table=tables.tasks_table(summary),
        method_tables=tables.pooled_tables(summary),
        errors=tables.errors_of(summary),
    )
