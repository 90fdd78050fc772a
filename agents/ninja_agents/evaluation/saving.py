"""Writing an evaluation's files."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.folder import EPISODES, PLOTS, REPLAYS, REPORT, SUMMARY, TABLES
from ninja_agents.evaluation.markup import latex_of, markdown_of
from ninja_agents.evaluation.replays import ReplayFolder
from ninja_agents.evaluation.report import Figures, figures_of, render_report
from ninja_agents.evaluation.summary import Summary
from ninja_agents.evaluation.tables import TextTable, summary_tables
from ninja_agents.plots import pdf_of
from ninja_env.files import atomic_write, printable, write_bytes, write_text

_COLUMNS = ("agent", "seed", "outcome", "steps", "return", "cause", "path_length")
_FORMULA_STARTS = ("=", "+", "-", "@")
_DIGITS = 9


def write_evaluation(
    episodes: EpisodeTable, summary: Summary, draft: Path, folder: Path, every_replay: bool
) -> None:
    """Write the files into ``draft``, from where they will be moved to ``folder``."""
    write_csv(draft / EPISODES, episode_rows(episodes.rows))
    write_text(draft / SUMMARY, json.dumps(asdict(summary), indent=2) + "\n")
    replays = ReplayFolder(episodes, draft / REPLAYS, folder / REPLAYS)
    figures = figures_of(episodes, summary)
    write_text(draft / REPORT, printable(render_report(episodes, summary, replays, figures)))
    write_for_print(draft, summary_tables(summary), figures)
    write_transcripts(draft, [({}, episodes.rows)])
    if every_replay:
        for row in episodes.rows:
            replays.save(row)


def write_for_print(draft: Path, tables: Iterable[TextTable], figures: Figures) -> None:
    """Write each table as Markdown and as LaTeX, and each plot as a PDF."""
    for table in tables:
        write_text(draft / TABLES / f"{table.name}.md", markdown_of(table))
        write_text(draft / TABLES / f"{table.name}.tex", latex_of(table))
    for name, axes in figures.items():
        write_bytes(draft / PLOTS / f"{name}.pdf", pdf_of(axes))


def write_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    """Write a table in which no text can run as a spreadsheet's formula."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        csv.writer(text).writerows(map(_escape_formula, row) for row in rows)
        text.detach()


def episode_rows(rows: Sequence[Episode]) -> Iterator[Sequence[Any]]:
    """Yield the heading and the rows of ``episodes.csv``."""
    # Each of these is a column only if some episode has it.
    notes = [name for name in ("error", "tampered") if any(getattr(row, name) for row in rows)]
    if any(row.transcript for row in rows):
        notes.insert(0, "invalid_replies")
    extras = list(_extras(rows[0]))
    yield (*_COLUMNS, *extras, *notes)
    for row in rows:
        total = round(row.total_reward, _DIGITS)
        result = (row.agent, row.seed, row.outcome, row.steps, total, row.cause, row.path_length)
        yield (*result, *_extras(row).values(), *(getattr(row, name) for name in notes))


def _extras(row: Episode) -> Mapping[str, float | None]:
    """Return the columns that only some games have."""
    counts = row.scores if row.level is None else {"level": row.level, **row.scores}
    if row.optimum is None or row.regret is None:
        return counts
    return {
        **counts,
        "optimum": round(row.optimum, _DIGITS),
        "regret": round(row.regret, _DIGITS),
        "costliest_step": None if row.costliest is None else row.costliest.step,
    }


def write_transcripts(
    draft: Path, groups: Sequence[tuple[Mapping[str, str], Sequence[Episode]]]
) -> None:
    """Write the transcripts, if there are any. Each group's fields begin each of its lines."""
    episodes = [(fields, row) for fields, rows in groups for row in rows if row.transcript]
    if not episodes:
        return
    with atomic_write(draft / "transcripts.jsonl") as file:
        for fields, row in episodes:
            for step, exchange in enumerate(row.transcript, 1):
                line = {**fields, "agent": row.agent, "seed": row.seed, "step": step, **exchange}
                file.write(f"{json.dumps(line, default=str)}\n".encode())


def _escape_formula(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
