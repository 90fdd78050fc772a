"""Marking a folder of submissions. docs/grading.md is the manual."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ninja_agents.environments import make_known
from ninja_agents.evaluation.conditions import Limits, Task
from ninja_agents.evaluation.episode import ERROR, Episode, episode_table
from ninja_agents.evaluation.folder import EPISODES, MARKS, ResultsFolder
from ninja_agents.evaluation.planning import EvaluationPlanner
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.running import playing
from ninja_agents.evaluation.seeds import checked_seeds
from ninja_agents.jobs import checked_workers, run_jobs
from ninja_env import SettingError
from ninja_env.files import printable, write_csv, write_text

if TYPE_CHECKING:
    from ninja_agents.evaluation.summary import AgentSummary

_RECORD, _FEEDBACK = "grading.json", "feedback"
_VERSION = 1
_SUFFIXES = (".py", ".safetensors", ".zip")
_CONDITIONS = (
    *("ninja_env_version", "env_id", "split", "seeds", "sampling", "isolation"),
    *("max_episode_steps", "settings", "confidence", "measure"),
)
_LONGEST_PAGE_NAME = 200
_DIGITS = 6


def grade(
    folder: Path,
    env_id: str,
    out: Path,
    *,
    seeds: str,
    settings: Mapping[str, Any],
    move_seconds: float | None,
    memory_mb: int | None,
    workers: int,
    progress: bool,
    resume: bool,
    overwrite: bool,
    **options: Any,
) -> Marks:
    """Evaluate each submission in isolation, and save the marks. The planner gets ``options``."""
    submissions, others = _find_submissions(folder)
    ResultsFolder(out).require_writable((MARKS, _RECORD, EPISODES), (_FEEDBACK,))
    workers = checked_workers(workers)
    planner = EvaluationPlanner(
        seeds=checked_seeds(seeds),
        limits=Limits.of(True, move_seconds=move_seconds, memory_mb=memory_mb),
        keep_going=True,
        # A student opens a file of data by its bare name, as if the agent ran in its own folder.
        working_folder=str(folder.absolute()),
        **options,
    )
    for path in others:
        print(f"Skipped {printable(path.name)}: it is no agent's file.", file=sys.stderr)
    plan = planner.plan_one(submissions, Task("", {}, env_id, dict(settings)))
    with playing([plan], out, resume, overwrite, True, progress, workers) as (evaluation,):
        marks = Marks(evaluation, folder)
        marks.saved_in = ResultsFolder(out).save(lambda draft, _: marks.write(draft, workers))
    return marks


def _find_submissions(folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """Return a folder's agents by their files' names, and whatever else a person put there."""
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "__"))]
    agents = [path for path in paths if path.suffix.lower() in _SUFFIXES and not path.is_dir()]
    if not agents:
        raise SettingError(
            f"{folder} holds no {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]} file: put each "
            "submission directly in it."
        )
    return {printable(path.name): path for path in agents}, [x for x in paths if x not in agents]


class Marks:
    """The results of a class. Each submission is summarised alone, so its page names no other."""

    saved_in: Path

    def __init__(self, evaluation: Evaluation, folder: Path) -> None:
        self.has_failures = evaluation.has_failures
        self._rows = evaluation.rows
        # The teacher's path means nothing to a student, in a command or in a traceback.
        self._each = [
            replace(
                evaluation,
                sources=(replace(spec, spelling=None),),
                rows=tuple(_without_folder(row, folder) for row in rows),
            )
            for spec, rows in zip(
                evaluation.sources, evaluation.rows_by_agent.values(), strict=True
            )
        ]
        self._agents = [each.summary.agents[0] for each in self._each]
        with evaluation.conditions.make_env() as env:  # A submission's may have its own view.
            settings = env.get_wrapper_attr("settings")
        self._summary = replace(self._each[0].summary, agents=self._agents, settings=settings)

    def show(self) -> None:
        from ninja_agents.evaluation.markup import print_tables
        from ninja_agents.evaluation.tables import agents_table, warnings_of

        print_tables([agents_table(self._summary)], warnings_of(self._summary))

    def write(self, draft: Path, workers: int) -> None:
        """Write the marks and the feedback."""
        pages = _page_names([agent.name for agent in self._agents])
        marks = [
            _mark(agent, page, self._summary.measure.is_rate)
            for agent, page in zip(self._agents, pages, strict=True)
        ]
        summary = asdict(self._summary)
        record = {"version": _VERSION, **{name: summary[name] for name in _CONDITIONS}}
        write_csv(draft / MARKS, [list(marks[0]), *(list(mark.values()) for mark in marks)])
        write_csv(draft / EPISODES, episode_table(self._rows))
        record["submissions"] = summary["agents"]
        write_text(draft / _RECORD, json.dumps(record, indent=2) + "\n")
        jobs = [(each, draft / page) for each, page in zip(self._each, pages, strict=True)]
        for page, html in run_jobs(_feedback, jobs, workers=workers):
            write_text(page, html)


def _without_folder(row: Episode, folder: Path) -> Episode:
    error = row.error
    for spelling in (folder.resolve(), folder.absolute()) if error else ():
        error = error.replace(f"{printable(str(spelling))}{os.sep}", "")
    return replace(row, error=error) if error else row


def _mark(agent: AgentSummary, page: str, by_win_rate: bool) -> dict[str, Any]:
    figures = {
        "win_rate": agent.win_rate,
        "win_rate_low": agent.win_rate_ci[0],
        "win_rate_high": agent.win_rate_ci[1],
        "mean_return": agent.mean_return,
        **({} if by_win_rate else {"measure": agent.measure}),
        **({} if agent.regret is None else {"regret": agent.regret}),
        **({} if agent.crafter_score is None else {"crafter_score": agent.crafter_score}),
    }
    return {
        "submission": agent.name,
        **{name: round(value, _DIGITS) for name, value in figures.items()},
        "episodes": agent.episodes,
        "errors": agent.outcomes.get(ERROR, 0),
        "first_error": agent.errors[0].cause if agent.errors else "",
        "observation": " ".join(f"{key}={value}" for key, value in agent.observation.items()),
        "feedback": page,
    }


def _page_names(submissions: list[str]) -> list[str]:
    """Name each page after its submission, in a way that every file system can tell apart."""
    taken: dict[str, str] = {}
    for number, name in enumerate(submissions, 1):
        stem = Path(name.replace("\\", "")).stem.encode()[:_LONGEST_PAGE_NAME]
        page = stem.decode(errors="ignore")
        while page.casefold() in taken:
            page = f"{page}-{number}"
        taken[page.casefold()] = f"{_FEEDBACK}/{page}.html"
    return list(taken.values())


def _feedback(job: tuple[Evaluation, Path]) -> Iterator[tuple[Path, str]]:
    from ninja_agents.evaluation.replays import ReplayFolder
    from ninja_agents.evaluation.report import render_feedback

    evaluation, path = job
    make_known(evaluation.conditions.preset)
    with TemporaryDirectory() as unused:  # The page holds its replays, for the student to save.
        yield path, render_feedback(evaluation, ReplayFolder(evaluation, Path(unused), Path()))
