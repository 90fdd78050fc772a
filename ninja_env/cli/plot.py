"""``ninja-env plot``"""

from __future__ import annotations

from pathlib import Path

import click

from ninja_env.cli.options import trust_option


@click.command("plot")
@click.argument("runs", metavar="[NAME=]RUN...", nargs=-1, required=True)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The PDF or PNG to write.",
)
@click.option(
    "--curve",
    "curves",
    multiple=True,
    metavar="NAME",
    help="Draw only the panel with this title, such as Keys or size=21. Can be repeated.",
)
@trust_option
def command(runs: tuple[str, ...], out: Path, curves: tuple[str, ...], trust: bool) -> None:
    """Draw learning curves: each method's interquartile mean over its seeds, with a 95% band.

    A RUN is a run folder, or a folder that `train --seeds` wrote. Runs with the same NAME are one
    method, and so are those that differ only in their seed.
    """
    from ninja_agents.evaluation import plot_runs

    plot_runs(runs, out, curves=curves, trust=trust)
    click.echo(f"Wrote {out}")
