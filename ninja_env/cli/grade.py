"""``ninja-env grade``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ninja_env.cli.evaluating import (
    FAILED_STATUS,
    OUT_FOLDER,
    announce,
    evaluation_options,
    evaluator_for,
)
from ninja_env.files import printable


@click.command("grade")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out",
    type=OUT_FOLDER,
    default="marks",
    show_default=True,
    metavar="DIR",
    help="Write marks.csv and the pages of feedback here, replacing earlier ones.",
)
@evaluation_options
def command(folder: Path, env_id: str, out: Path, **options: Any) -> int:
    """Mark each .py, .safetensors and SB3 .zip file in FOLDER.

    Each submission plays the same seeds, in a process that gets only observations and masks. This
    is not a sandbox: the code runs with your rights.

    The exit status is 1 if a submission failed. The marks are written all the same.
    """
    from ninja_agents.evaluation import Marks, find_submissions

    submissions, others = find_submissions(folder)
    Marks.require_writable(out)
    # A student opens a file of data by its bare name, as if the agent ran in its own folder.
    options["working_folder"] = str(folder.absolute())
    evaluator, settings = evaluator_for(out=out, isolate=True, **options)
    for path in others:
        click.echo(f"Skipped {printable(path.name)}: it is no agent's file.", err=True)
    plan = evaluator.plan(submissions, env_id, settings)
    announce([plan])
    with evaluator.holding_out():
        (evaluation,) = evaluator.play([plan])
        marks = Marks(evaluation, folder)
        marks.show()
        out = marks.save(out, evaluator.workers)
    click.echo(f"\nWrote marks.csv and a page of feedback for each submission in {out}")
    return FAILED_STATUS if evaluation.has_failures else 0
