"""Writing an evaluation's files."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.replays import ReplayFolder
from ninja_agents.evaluation.report import render_report
from ninja_agents.evaluation.summary import Summary
from ninja_env.files import write_text

_COLUMNS = ("agent", "seed", "outcome", "steps", "return", "cause", "path_length")
_FORMULA_STARTS = ("=", "+", "-", "@")
_DIGITS = 9


def save_evaluation(
    episodes: EpisodeTable, summary: Summary, folder: Path, every_replay: bool
) -> None:
    """Write each file atomically."""
    write_text(folder / "episodes.csv", _episodes_csv(episodes.rows))
    write_text(folder / "summary.json", json.dumps(asdict(summary), indent=2) + "\n")
    replays = ReplayFolder(episodes, folder / "replays")
    write_text(folder / "report.html", render_report(episodes, summary, replays))
    if every_replay:
        for row in episodes.rows:
            replays.save(row)


def _episodes_csv(rows: Sequence[Episode]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow((*_COLUMNS, *_extras(rows[0])))
    for row in rows:
        total = round(row.total_reward, _DIGITS)
        result = (row.outcome, row.steps, total, row.cause, row.path_length)
        writer.writerow((_escape_formula(row.agent), row.seed, *result, *_extras(row).values()))
    return text.getvalue()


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


def _escape_formula(name: str) -> str:
    """Add an apostrophe to a name that a spreadsheet would otherwise run as a formula."""
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
