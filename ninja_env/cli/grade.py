"""``ninja-env grade``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ninja_env.cli.evaluate import FAILED_STATUS, OUT_FOLDER, call, evaluation_options
from ninja_env.cli.options import env_option

_EXAMPLE = Path("example_class")


@click.command("grade")
@click.argument("download", type=click.Path(exists=True, path_type=Path), required=False)
@click.option(
    "--example", is_flag=True, help=f"Write a small made-up class to {_EXAMPLE}, and mark that."
)
@click.option(
    "--out",
    type=OUT_FOLDER,
    metavar="DIR",
    help="Write marks.csv and the pages of feedback here, replacing earlier ones.  "
    "[default: marks, or example_marks]",
)
@click.option(
    "--agent-file",
    metavar="NAME",
    help="The file of each submission that holds the agent, such as agent.py or '*.ipynb'.",
)
@click.option(
    "--pass-env",
    multiple=True,
    metavar="NAME",
    help="An environment variable that the submissions may read. Can be repeated.",
)
@env_option
@evaluation_options
def command(download: Path | None, example: bool, out: Path | None, **options: Any) -> int:
    """Mark a class, with a row and a page of feedback for each student.

    DOWNLOAD is a zip or a folder, as Canvas and Moodle export them, or with a subfolder or a file
    for each student. Each submission plays the same seeds, in a private copy of its own files. On
    Linux it can read none of yours.

    The exit status is 1 if a submission failed or has no mark. The marks are written all the same.
    """
    from ninja_agents.evaluation import grade, write_example_class

    if example == (download is not None):
        raise click.UsageError("Give either the download of your class, or --example.")
    if example:
        write_example_class(_EXAMPLE)
    out = out or Path("example_marks" if example else "marks")
    marks = call(grade, download or _EXAMPLE, out=out, **options)
    marks.show()
    click.echo(f"\nWrote marks.csv and a page of feedback for each student in {marks.saved_in}")
    return FAILED_STATUS if marks.has_failures else 0
