"""``ninja-env grade``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ninja_env.cli.evaluate import FAILED_STATUS, OUT_FOLDER, call, evaluation_options
from ninja_env.cli.options import env_option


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
@env_option
@evaluation_options
def command(folder: Path, **options: Any) -> int:
    """Mark each .py, .safetensors and SB3 .zip file in FOLDER.

    Each submission plays the same seeds, in a process that gets only observations and masks. This
    is not a sandbox: the code runs with your rights.

    The exit status is 1 if a submission failed. The marks are written all the same.
    """
    from ninja_agents.evaluation import grade

    marks = call(grade, folder, **options)
    marks.show()
    click.echo(f"\nWrote marks.csv and a page of feedback for each submission in {marks.saved_in}")
    return FAILED_STATUS if marks.has_failures else 0
