"""Marking a folder of submissions. docs/grading.md is the manual."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ninja_agents.evaluation.episode import ERROR, Episode
from ninja_agents.evaluation.folder import EPISODES, ResultsFolder
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.jobs import run_jobs
from ninja_env import SettingError
from ninja_env.files import printable, write_text

if TYPE_CHECKING:
    from ninja_agents.evaluation.summary import AgentSummary

_MARKS, _RECORD, _FEEDBACK = "marks.csv", "grading.json", "feedback"
_VERSION = 1
_SUFFIXES = (".py", ".safetensors", ".zip")
_CONDITIONS = (
    *("ninja_env_version", "env_id", "split", "seeds", "sampling", "isolation"),
    *("max_episode_steps", "settings", "confidence"),
)
_LONGEST_PAGE_NAME = 200
_DIGITS = 6


def find_submissions(folder: Path) -> tuple[dict[str, Path], list[Path]]:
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

    def __init__(self, evaluation: Evaluation, folder: Path) -> None:
        self._rows = evaluation.rows
        # The teacher's path means nothing to a student, in a command or in a traceback.
        self._each = [
            replace(
                evaluation,
                sources=(replace(source, spelling=None),),
                rows=tuple(_without_folder(row, folder) for row in rows),
            )
            for source, rows in zip(
                evaluation.sources, evaluation.rows_by_agent.values(), strict=True
            )
        ]
        self._agents = [each.summary.agents[0] for each in self._each]
        with evaluation.conditions.make_env() as env:  # A submission's may have its own view.
            settings = env.get_wrapper_attr("settings")
        self._summary = replace(self._each[0].summary, agents=self._agents, settings=settings)

    @staticmethod
    def require_writable(out: Path) -> None:
        ResultsFolder(out).require_writable((_MARKS, _RECORD, EPISODES), (_FEEDBACK,))

    def show(self) -> None:
        from ninja_agents.evaluation.tables import agents_table, warnings_of
        from ninja_agents.evaluation.terminal import print_tables

        print_tables([agents_table(self._summary)], warnings_of(self._summary))

    def save(self, out: Path, workers: int) -> Path:
        """Write the marks and the feedback, and return the folder that they are in."""
        return ResultsFolder(out).save(lambda draft, _: self._write(draft, workers))

    def _write(self, draft: Path, workers: int) -> None:
        from ninja_agents.evaluation.saving import episode_rows, write_csv

        pages = _page_names([agent.name for agent in self._agents])
        marks = [_mark(agent, page) for agent, page in zip(self._agents, pages, strict=True)]
        summary = asdict(self._summary)
        record = {"version": _VERSION, **{name: summary[name] for name in _CONDITIONS}}
        write_csv(draft / _MARKS, [list(marks[0]), *(list(mark.values()) for mark in marks)])
        write_csv(draft / EPISODES, episode_rows(self._rows))
        record["submissions"] = summary["agents"]
        write_text(draft / _RECORD, json.dumps(record, indent=2) + "\n")
        jobs = [(each, draft / page) for each, page in zip(self._each, pages, strict=True)]
        run_jobs(_write_feedback, jobs, workers=workers)


def _without_folder(row: Episode, folder: Path) -> Episode:
    error = row.error
    for spelling in (folder.resolve(), folder.absolute()) if error else ():
        error = error.replace(f"{printable(str(spelling))}{os.sep}", "")
    return replace(row, error=error) if error else row


def _mark(agent: AgentSummary, page: str) -> dict[str, Any]:
    figures = {
        "win_rate": agent.win_rate,
        "win_rate_low": agent.win_rate_ci[0],
        "win_rate_high": agent.win_rate_ci[1],
        "mean_return": agent.mean_return,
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


def _write_feedback(job: tuple[Evaluation, Path]) -> None:
    from ninja_agents.evaluation.replays import ReplayFolder
    from ninja_agents.evaluation.report import render_feedback

    evaluation, path = job
    with TemporaryDirectory() as unused:  # The page holds its replays, for the student to save.
        replays = ReplayFolder(evaluation, Path(unused), Path())
        write_text(path, printable(render_feedback(evaluation, evaluation.summary, replays)))
