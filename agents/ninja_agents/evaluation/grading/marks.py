"""Letting each submission play, and writing the marks and the feedback."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ninja_agents.environments import make_known
from ninja_agents.evaluation.conditions import Conditions, Limits, Task
from ninja_agents.evaluation.episode import ERROR, NOT_LOADED, episode_table
from ninja_agents.evaluation.folder import EPISODES, MARKS, ResultsFolder
from ninja_agents.evaluation.grading.submissions import Submission, unpack_class
from ninja_agents.evaluation.isolation import isolated
from ninja_agents.evaluation.planning import EvaluationPlanner
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.running import playing
from ninja_agents.evaluation.sandbox import Copy, Sandbox, has_landlock
from ninja_agents.evaluation.seeds import checked_seeds
from ninja_agents.jobs import checked_workers, run_jobs
from ninja_agents.scripts import digest_of
from ninja_agents.spec import AgentSpec, locate_agent
from ninja_env import SettingError
from ninja_env.envs import DISCRETE
from ninja_env.files import fingerprint_of, printable, write_csv, write_text

_RECORD, _FEEDBACK = "grading.json", "feedback"
_VERSION = 2
_CONDITIONS = (
    *("ninja_env_version", "env_id", "split", "seeds", "sampling", "isolation"),
    *("max_episode_steps", "settings", "confidence", "measure"),
)
_ABOUT = ("student", "student_id", "late", "file", "note")
_SHOWN_TABLES = ("agents", "measure", "regret")  # Each has a row for each student.
_LONGEST_PAGE_NAME = 200
_DIGITS = 6
_UNCONFINED = (
    "This system has no Landlock, so a submission that looks for your files can read and change "
    "them, the seeds included. To prevent that, grade on Linux 5.13 or later."
)


def grade(
    download: Path,
    env_id: str,
    out: Path,
    *,
    seeds: str,
    settings: Mapping[str, Any],
    agent_file: str | None,
    pass_env: Collection[str],
    move_seconds: float | None,
    load_seconds: float | None,
    memory_mb: int | None,
    workers: int,
    progress: bool,
    resume: bool,
    overwrite: bool,
    **options: Any,
) -> Marks:
    """Evaluate each submission in a sandbox, and save the marks. The planner gets ``options``."""
    ResultsFolder(out).require_writable((MARKS, _RECORD, EPISODES), (_FEEDBACK,))
    if out.resolve() == download.resolve():
        raise SettingError(
            f"--out {out} would put the seeds among the students' files: use another folder."
        )
    if unset := [name for name in pass_env if name not in os.environ]:
        raise SettingError(
            f"--pass-env {unset[0]}: no such variable is set. Set it, or leave it out."
        )
    workers = checked_workers(workers)
    limits = Limits.of(True, move_seconds, load_seconds, memory_mb)
    planner = EvaluationPlanner(checked_seeds(seeds), limits, keep_going=True, **options)
    plan = planner.plan_one(AgentSpec(name=""), Task("", {}, env_id, dict(settings)))
    given = (seeds, settings.get("level"), settings.get("level_set"))
    private = [out, *(Path(x) for x in given if isinstance(x, str | Path) and os.path.lexists(x))]
    # The two are apart, so that the way up from a copy does not lead to the others' files.
    with TemporaryDirectory() as unpacked, TemporaryDirectory(ignore_cleanup_errors=True) as copies:
        preset = plan.conditions.preset
        plays_tables = settings.get("obs_mode", preset.obs_mode) == DISCRETE
        submissions = unpack_class(download, Path(unpacked), agent_file, private, plays_tables)
        sandbox = Sandbox([download, *private], Path(copies), preset, pass_env)
        if not sandbox.readable:
            print(_UNCONFINED, file=sys.stderr)
        opener = partial(_open, plan.conditions, sandbox, planner.trust)
        # A submission has only its own files and the libraries, whose list shows any change.
        reads = {(libraries := sysconfig.get_path("purelib")): digest_of(libraries)}
        # An agent may remember its episodes, so each of them depends on the whole list of seeds.
        common = repr((plan.seeds, [digest_of(f"${x}") for x in pass_env], sandbox.own_modules()))
        specs = [
            AgentSpec(
                name=each.name,
                opener=partial(opener, each.folder, each.file),
                fingerprint=fingerprint_of(each.fingerprint.encode(), common.encode()),
                reads=reads,
                failure=each.refusal,
            )
            for each in submissions
        ]
        plans = [replace(plan, sources=tuple(specs))]
        with playing(plans, out, resume, overwrite, True, progress, workers) as (evaluation,):
            marks = Marks(evaluation, submissions)
            write = partial(marks.write, workers=workers, progress=progress)
            marks.saved_in = ResultsFolder(out).save(lambda draft, _: write(draft))
    return marks


def write_example_class(folder: Path) -> None:
    """Copy the example class to a folder, unless that exists already."""
    if not folder.exists():
        litter = shutil.ignore_patterns("__pycache__")
        source = Path(__file__).with_name("example-class")
        shutil.copytree(source, folder, ignore=litter, copy_function=shutil.copyfile)


def _open(
    conditions: Conditions, sandbox: Sandbox, trust: bool, folder: Path, file: str, env_id: str
) -> dict[str, Any]:
    """Open a submission. If it has any code, its process finds the agent anew in its own copy."""
    spec = locate_agent(folder / file, env_id, trust)
    if spec.code is not None:
        assert conditions.limits is not None
        new_copy = partial(Copy, sandbox, folder, Path(file).parent)
        opener = partial(_open_in_copy, Path(file).name, trust)
        in_copy = AgentSpec(name=file, code=file, reads=None, opener=opener)
        spec = isolated(in_copy, conditions.preset, conditions.limits, new_copy)
    return _playing_fields(spec.opened(env_id))


def _open_in_copy(name: str, trust: bool, env_id: str) -> dict[str, Any]:
    return _playing_fields(locate_agent(Path(name).absolute(), env_id, trust).opened(env_id))


def _playing_fields(spec: AgentSpec) -> dict[str, Any]:
    names = "factory", "generators", "is_users", "observation", "warning"
    return {name: getattr(spec, name) for name in names}


class Marks:
    """The results of a class. Each submission is summarised alone, so its page names no other."""

    saved_in: Path

    def __init__(self, evaluation: Evaluation, submissions: Sequence[Submission]) -> None:
        self.has_failures = evaluation.has_failures
        names = [x.student if x.student == x.student_id else x.name for x in submissions]
        alone = _each_alone(evaluation, submissions)
        self._students = [*zip(alone, submissions, _page_names(names), strict=True)]
        self._rows = [_row(*student) for student in self._students]
        self._marked = [each for each, _, _ in self._students if not each.load_failures]
        self._summary = copy(self._students[0][0].summary)
        self._summary.agents = [each.summary.agents[0] for each in self._marked]
        self._summary.settings = evaluation.conditions.all_settings()  # with no submission's view

    def show(self) -> None:
        from ninja_agents.evaluation.report.markup import print_tables
        from ninja_agents.evaluation.report.tables import result_tables, warnings_of

        notes = [
            f"{submission.name}{' has no mark' * bool(each.load_failures)}: {note}"
            for each, submission, _ in self._students
            if (note := _note(each, submission))
        ]
        tables = result_tables(self._summary) if self._marked else []
        tables = [table for table in tables if table.name in _SHOWN_TABLES]
        print_tables(tables, [*warnings_of(self._summary), *notes])

    def write(self, draft: Path, workers: int, progress: bool) -> None:
        """Write the marks and the feedback."""
        write_csv(draft / MARKS, [[*self._rows[0]], *([*row.values()] for row in self._rows)])
        write_csv(draft / EPISODES, episode_table([row for x in self._marked for row in x.rows]))
        about = {row["submission"]: {name: row[name] for name in _ABOUT} for row in self._rows}
        record = {"version": _VERSION, **{name: vars(self._summary)[name] for name in _CONDITIONS}}
        record["landlock"] = has_landlock()
        record["submissions"] = [vars(x) | about.pop(x.name) for x in self._summary.agents]
        record["unmarked"] = [{"name": name, **its} for name, its in about.items()]
        write_text(draft / _RECORD, json.dumps(record, indent=2, default=vars) + "\n")
        jobs = [(each, x.file, " ".join(x.notes), page) for each, x, page in self._students]
        for done, (page, html) in enumerate(run_jobs(_feedback, jobs, workers=workers), 1):
            write_text(draft / page, html)
            if progress:
                count, end = f"{done:,} of {len(jobs):,}", "\n" * (done == len(jobs))
                print(f"\rWrote {count} pages of feedback", end=end, file=sys.stderr, flush=True)


def _each_alone(evaluation: Evaluation, submissions: Sequence[Submission]) -> Iterator[Evaluation]:
    """Yield each submission's episodes. The path of its unpacked files means nothing to anybody."""
    for spec, submission in zip(evaluation.sources, submissions, strict=True):
        path, rows = printable(f"{submission.folder}{os.sep}"), evaluation.rows_by_agent[spec.name]
        rows = tuple(replace(x, error=x.error.replace(path, "")) if x.error else x for x in rows)
        opened = replace(spec, opener=None, **rows[0].revealed)
        yield replace(evaluation, sources=(opened,), rows=rows)


def _row(evaluation: Evaluation, submission: Submission, page: str) -> dict[str, Any]:
    """An agent that never played has no figures, since the fault may be ours or the machine's."""
    (agent,), failure = evaluation.summary.agents, evaluation.load_failures.get(submission.name)
    figures = {"win_rate": agent.win_rate}
    figures["win_rate_low"], figures["win_rate_high"] = agent.win_rate_ci
    figures["mean_return"] = agent.mean_return
    measure = None if evaluation.summary.measure.is_rate else agent.measure
    optional = {"measure": measure, "regret": agent.regret, "crafter_score": agent.crafter_score}
    played = {
        **{name: round(x, _DIGITS) for name, x in (figures | optional).items() if x is not None},
        "episodes": agent.episodes,
        "errors": agent.outcomes.get(ERROR, 0),
        "first_error": agent.errors[0].cause if agent.errors else "",
        "observation": " ".join(f"{key}={value}" for key, value in agent.observation.items()),
    }
    if failure is not None:
        cause = NOT_LOADED if submission.file else "no agent"
        played = dict.fromkeys(played) | {"episodes": 0, "errors": 0, "first_error": cause}
    note = f"{_note(evaluation, submission)} {agent.warning}".strip()
    about = submission.student, submission.student_id, submission.late, submission.file, note
    cells = {"submission": agent.name, **played, "feedback": page}
    return cells | dict(zip(_ABOUT, about, strict=True))


def _note(evaluation: Evaluation, submission: Submission) -> str:
    """Say why a submission has no mark, if it has none, and what was decided about its files."""
    failure = evaluation.load_failures.get(submission.name, "")
    # A traceback ends with the error, whose message may go on for several lines.
    reason = re.split(r"(?m)^  (?:File .*|  .*)\n", failure)[-1].partition("\n")[0]
    return " ".join(filter(None, (reason, *submission.notes)))


def _page_names(students: list[str]) -> list[str]:
    """Name each page after its student, in a way that every file system can tell apart."""
    taken: dict[str, str] = {}
    for number, name in enumerate(students, 1):
        stem = re.sub(r'[\x00-\x1f\\/:*?"<>|]', "", name).lstrip(".") or "submission"
        page = stem.encode()[:_LONGEST_PAGE_NAME].decode(errors="ignore")
        while page.casefold() in taken:
            page = f"{page}-{number}"
        taken[page.casefold()] = f"{_FEEDBACK}/{page}.html"
    return list(taken.values())


def _feedback(job: tuple[Evaluation, str, str, str]) -> Iterator[tuple[str, str]]:
    from ninja_agents.evaluation.report.page import render_feedback

    evaluation, file, note, page = job
    make_known(evaluation.conditions.preset)
    yield page, render_feedback(evaluation, file, note)
