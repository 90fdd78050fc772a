"""What `evaluate` returns. SciPy and the report's libraries are imported only when needed."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ninja_agents.evaluation.conditions import Conditions, LeftOut
from ninja_agents.evaluation.episode import ERROR, NOT_LOADED, Episode, episode_table
from ninja_agents.evaluation.folder import (
    EPISODES,
    PLOTS,
    REPLAYS,
    REPORT,
    SUMMARY,
    TABLES,
    ResultsFolder,
)
from ninja_agents.evaluation.people import UnfinishedPlayer
from ninja_agents.spec import AgentSpec
from ninja_env.engine import SettingError, known_names
from ninja_env.files import atomic_write, write_bytes, write_csv, write_text

if TYPE_CHECKING:
    from ninja_agents.evaluation.summary import MultiTaskSummary, Summary


class _Results:
    """One table of episodes over some tasks, with ways to print and save it.

    Attributes:
        evaluations: Each task's `Evaluation`, by its id or by a name such as ``size=11``.
        saved_in: The folder that it was last saved in, if any.
    """

    evaluations: Mapping[str, Evaluation]
    rows: Sequence[Episode]
    left_out: Sequence[LeftOut] = ()
    saved_in: Path | None = None

    @property
    def _unloaded(self) -> Sequence[LeftOut]:
        return self.left_out

    @property
    def has_failures(self) -> bool:
        """Whether any agent failed, or could not play a task it had to."""
        is_faulty = (row.outcome == ERROR for row in self.rows)
        return any(is_faulty) or any(each.failed for each in self.left_out)

    @property
    def is_empty(self) -> bool:
        """Whether no agent could be loaded. The rows then say why, and there are no figures."""
        return all(len(x.load_failures) == len(x.sources) for x in self.evaluations.values())

    def show(self: Any) -> None:
        """Print the tables that the command prints, and each agent's first error."""
        from ninja_agents.evaluation.report import markup, tables

        if not self.is_empty:
            summary = self.summary
            shown = [*tables.result_tables(summary), *tables.method_tables(summary)]
            markup.print_tables(shown, tables.warnings_of(summary))
            for name, (error, *_) in tables.errors_of(summary).items():
                print(f"\n{name}: {tables.describe_error(error)}\n{error.error}", file=sys.stderr)
        for each in self._unloaded:
            print(f"\n{each.agent}: {NOT_LOADED}\n{each.reason}", file=sys.stderr)

    def save(self, folder: str | PathLike[str], *, replays: bool = False) -> Path:
        """Write ``episodes.csv``, ``summary.json``, ``report.html``, tables and plots.

        The episodes that the report shows get a replay file each. With ``replays``, all do. The
        files of an earlier evaluation there are removed, but only once all of these are ready.

        Returns:
            The folder or, if a file there is open or is not ours to replace, a new one inside it.
        """
        if self.is_empty:
            raise SettingError("No agent could be loaded, so there is nothing to save: see show().")
        saved_in = ResultsFolder(Path(folder)).save(partial(_write, self, every_replay=replays))
        vars(self)["saved_in"] = saved_in
        return saved_in


@dataclass(frozen=True, repr=False)
class Evaluation(_Results):
    """The episodes that `evaluate` played on one task.

    Attributes:
        sources: What each agent is made from.
        rows: An `Episode` for each agent and seed, agent by agent in the order given.
        unfinished: The players of a study who have no rows, since they lack some of the seeds.
        left_out: The agents that have no result, since they could not be loaded.
    """

    conditions: Conditions
    sources: tuple[AgentSpec, ...]
    seeds: tuple[int, ...]
    rows: tuple[Episode, ...]
    unfinished: tuple[UnfinishedPlayer, ...] = ()
    left_out: tuple[LeftOut, ...] = ()

    @property
    def evaluations(self) -> Mapping[str, Evaluation]:  # type: ignore[override]
        return {self.conditions.task.name: self}

    @cached_property
    def rows_by_agent(self) -> dict[str, tuple[Episode, ...]]:
        """Each agent's episodes, in the order of `seeds`."""
        names, count = [spec.name for spec in self.sources], len(self.seeds)
        return {name: self.rows[at * count : (at + 1) * count] for at, name in enumerate(names)}

    @cached_property
    def summary(self) -> Summary:
        """The figures and their intervals, as in ``summary.json``."""
        from ninja_agents.evaluation.summary import Summary

        if self.left_out and self.is_empty:
            raise SettingError("No agent could be loaded, so there are no figures: see show().")
        return Summary(self)

    @property
    def load_failures(self) -> dict[str, str]:
        """Why each agent that could not be loaded, or does not fit the env, did not play."""
        failures = {spec.name: spec.failure for spec in self.sources if spec.failure}
        return failures | {row.agent: row.error for row in self.rows if row.cause == NOT_LOADED}

    def without_unloaded(self) -> Evaluation:
        """An agent that never played has no result. If none played, their rows say why."""
        failures, task = self.load_failures, self.conditions.task.name
        left_out = tuple(LeftOut(name, task, why, True) for name, why in failures.items())
        dropped = () if self.is_empty else failures
        sources = tuple(spec for spec in self.sources if spec.name not in dropped)
        rows = tuple(row for row in self.rows if row.agent not in dropped)
        return replace(self, sources=sources, rows=rows, left_out=left_out)

    def win_rate(self, agent: str) -> float:
        """The fraction of the seeds that an agent won, or NaN if it could not be loaded."""
        if any(each.agent == agent for each in self.left_out):
            return math.nan
        known_names("agent", [agent], self.rows_by_agent)
        return sum(row.won for row in self.rows_by_agent[agent]) / len(self.seeds)

    def __repr__(self) -> str:
        results = {name: f"{self.win_rate(name):.1%}" for name in self.rows_by_agent}
        results |= {each.agent: NOT_LOADED for each in self.left_out}
        rates = ", ".join(map(" ".join, results.items()))
        return f"<Evaluation on {len(self.seeds):,} seeds of {self.conditions.env_id}: {rates}>"


class MultiTaskEvaluation(_Results):
    """The evaluations of a sweep or a suite.

    Attributes:
        sweep: The keyword that is swept, or ``None`` for a suite.
        suite: The suite's name or its ids, or ``None`` for a sweep.
    """

    def __init__(
        self, played: Sequence[Evaluation], left_out: list[LeftOut], suite: str | None
    ) -> None:
        self.left_out: list[LeftOut] = [*left_out, *(x for each in played for x in each.left_out)]
        self._unplanned = len(left_out)
        played = [each for each in played if not each.is_empty] or played
        self.evaluations = {each.conditions.task.name: each for each in played}
        self.rows = [row for each in played for row in each.rows]
        self.sweep = next(iter(played[0].conditions.task.values)) if suite is None else None
        self.suite = suite

    @property
    def _unloaded(self) -> Sequence[LeftOut]:
        """The planner has said why it left out the others."""
        return self.left_out[self._unplanned :]

    @cached_property
    def summary(self) -> MultiTaskSummary:
        """The figures and their intervals, as in ``summary.json``."""
        from ninja_agents.evaluation.summary import MultiTaskSummary

        return MultiTaskSummary(self)

    def __repr__(self) -> str:
        return f"<MultiTaskEvaluation on {', '.join(self.evaluations)}>"


def _write(results: Any, draft: Path, folder: Path, every_replay: bool) -> None:
    """Write the files into ``draft``, from where they will be moved to ``folder``."""
    from ninja_agents.evaluation.report import markup, page, tables
    from ninja_agents.evaluation.report.figures import figures_of
    from ninja_agents.evaluation.report.replays import ReplayFolder, slug_of
    from ninja_agents.plots import pdf_of

    summary, figures = results.summary, figures_of(results)
    is_one = isinstance(results, Evaluation)
    write_csv(draft / EPISODES, episode_table(results.rows, task_first=not is_one))
    write_text(draft / SUMMARY, json.dumps(summary, indent=2, default=vars) + "\n")
    for number, (name, evaluation) in enumerate(results.evaluations.items(), 1):
        part = Path(REPLAYS, "" if is_one else slug_of(number, name))
        replays = ReplayFolder(evaluation, draft / part, folder / part)
        for row in evaluation.rows if every_replay else ():
            replays.save(row)
    if is_one:
        write_text(draft / REPORT, page.render_report(results, replays, figures))
    else:
        write_text(draft / REPORT, page.render_tasks(results, figures))
    for table in (*tables.result_tables(summary), *tables.method_tables(summary)):
        write_text(draft / TABLES / f"{table.name}.md", markup.markdown_of(table))
        write_text(draft / TABLES / f"{table.name}.tex", markup.latex_of(table))
    for name, axes in figures.items():
        write_bytes(draft / PLOTS / f"{name}.pdf", pdf_of(axes))
    if spoken := [row for row in results.rows if row.transcript]:
        with atomic_write(draft / "transcripts.jsonl") as file:
            for row in spoken:
                for step, exchange in enumerate(row.transcript, 1):
                    line = {"task": row.task, "agent": row.agent, "seed": row.seed, "step": step}
                    file.write(f"{json.dumps(line | {**exchange}, default=str)}\n".encode())
