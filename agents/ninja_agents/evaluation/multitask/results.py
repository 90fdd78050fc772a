"""What `evaluate` returns for a sweep or a suite."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ninja_agents.evaluation.folder import ResultsFolder
from ninja_agents.evaluation.multitask.planning import MultiTaskPlan
from ninja_agents.evaluation.results import Evaluation

if TYPE_CHECKING:
    from ninja_agents.evaluation.multitask.summary import MultiTaskSummary


class MultiTaskEvaluation:
    """The evaluations of a sweep or a suite, with ways to summarise, print and save them together.

    Attributes:
        evaluations: Each task's `Evaluation`, by its id or by a name such as ``size=11``.
    """

    def __init__(self, plan: MultiTaskPlan, evaluations: Sequence[Evaluation]) -> None:
        self._plan = plan
        self.evaluations = dict(zip(plan.plans, evaluations, strict=True))

    @cached_property
    def summary(self) -> MultiTaskSummary:
        """The figures and their intervals, as in ``summary.json``."""
        from ninja_agents.evaluation.multitask.summary import summarise_tasks

        return summarise_tasks(self._plan, self.evaluations)

    @property
    def has_failures(self) -> bool:
        """Whether any agent failed, tampered with its env, or could not play a task it had to."""
        return bool(self._plan.failures) or any(x.has_failures for x in self.evaluations.values())

    def show(self) -> None:
        """Print the tables that the command prints."""
        from ninja_agents.evaluation.multitask import tables
        from ninja_agents.evaluation.terminal import print_errors, print_tables

        summary = self.summary
        print_tables(
            [tables.tasks_table(summary), *tables.pooled_tables(summary)],
            tables.task_warnings(summary),
        )
        print_errors(tables.errors_of(summary))

    def save(self, folder: str | PathLike[str], *, replays: bool = False) -> Path:
        """Write one ``episodes.csv``, ``summary.json`` and ``report.html``, and tables and plots.

        With ``replays``, every episode gets a replay file. The files of an earlier evaluation
        there are removed, but only once all of these are ready.
        """
        from ninja_agents.evaluation.multitask.saving import write_tasks

        write = partial(write_tasks, self.evaluations, self.summary, every_replay=replays)
        return ResultsFolder(Path(folder)).save(write)

    def __repr__(self) -> str:
        return f"<MultiTaskEvaluation on {', '.join(self.evaluations)}>"
