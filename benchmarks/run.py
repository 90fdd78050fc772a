"""Measures ninja-env beside MiniGrid and EnvPool, and prints medians and ratios. Linux only."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))
INTERPRETED = {"BENCH_INTERPRETED": "1", "PYTHONPATH": str(HERE.parent)}
TEN_TIMES = {"size": 47, "enemies": 40}  # 9.8 times the cells


@dataclass(frozen=True)
class Measure:
    """A row of the table.

    Attributes:
        call: A function of ours.py or peers.py, and its arguments.
        against: The title of the row that this one is divided by, round by round.
        processes: How many run at once, on a core each. Their figures are added.
        once: Whether it is too slow to repeat.
    """

    title: str
    unit: str
    call: tuple[Any, ...]
    against: str | None = None
    peer: bool = False
    processes: int = 1
    cores: int = 1
    once: bool = False
    environment: dict[str, str] = field(default_factory=dict)

    def take(self, peer_python: str) -> float:
        """Measure once, in new processes that are pinned to their cores."""
        python, script = (peer_python, "peers.py") if self.peer else (sys.executable, "ours.py")
        name, *arguments = self.call
        command = [python, str(HERE / script), name, *map(json.dumps, arguments)]
        environment = {**os.environ, "OMP_NUM_THREADS": str(self.cores), **self.environment}
        children = []
        for index in range(self.processes):
            os.sched_setaffinity(0, CORES[index : index + self.cores])  # Children inherit it.
            children.append(subprocess.Popen(command, stdout=subprocess.PIPE, env=environment))
        printed = [child.communicate()[0] for child in children]
        if any(child.returncode for child in children):
            raise click.ClickException(f"{self.title} failed, as it says above.")
        return sum(float(text.splitlines()[-1]) for text in printed)


POOL_64, POOL_256, MINIGRID = "EnvPool, 64 envs", "EnvPool, 256 envs", "MiniGrid, one env"
OURS_64, OURS_256, RESETS = "Vector env, 64 envs", "Vector env, 256 envs", "reset()"
CRAFTAX = "Craftax-Classic, 256 envs"
STEPS, FRAMES = "steps/s", "frames/s"

# Each peer stands just before what is compared with it.
MEASURES = [
    Measure(POOL_64, STEPS, ("envpool", 64), peer=True),
    Measure(OURS_64, STEPS, ("vector", 64), POOL_64),
    Measure(POOL_256, STEPS, ("envpool", 256), peer=True),
    Measure(OURS_256, STEPS, ("vector", 256), POOL_256),
    *(
        Measure(f"{name}, 256 envs", STEPS, ("vector", 256, {}, f"Ninja/{name}-v0"), OURS_256)
        for name in ("Timed", "Campaign", "Fog", "Tiny")
    ),
    Measure("Arena, 256 envs", STEPS, ("vector", 256, {}, "Ninja/Arena-v0"), POOL_256),
    Measure(CRAFTAX, STEPS, ("envpool", 256, "Craftax-Classic-Symbolic-v1"), peer=True),
    Measure("Depths, 256 envs", STEPS, ("vector", 256, {}, "Ninja/Depths-v0"), CRAFTAX),
    Measure(
        "Depths, unmasked actions only", STEPS, ("masked_vector", 256, "Ninja/Depths-v0"), CRAFTAX
    ),
    Measure("SB3 vector env, 256 envs", STEPS, ("sb3_vector", 256), POOL_256),
    Measure("Vector env, 4,096 envs", STEPS, ("vector", 4096), OURS_256),
    Measure("Two processes, 256 envs each", STEPS, ("vector", 256), OURS_256, processes=2),
    Measure("Pixels, 64 envs", STEPS, ("vector", 64, {"obs_mode": "pixels"}), POOL_64),
    Measure("Ten times the size, 64 envs", STEPS, ("vector", 64, TEN_TIMES), OURS_64),
    Measure(MINIGRID, STEPS, ("minigrid",), peer=True),
    Measure("One env", STEPS, ("single",), MINIGRID),
    Measure("One env, interpreted", STEPS, ("single",), MINIGRID, environment=INTERPRETED),
    Measure("snapshot() and restore()", "a second", ("snapshots",), MINIGRID),
    Measure(RESETS, "a second", ("resets", {})),
    Measure("reset(), ten times the size", "a second", ("resets", TEN_TIMES), RESETS),
    Measure("Drawing Fog", FRAMES, ("window_frames", "Ninja/Fog-v0", {})),
    Measure(
        "Drawing the largest campaign", FRAMES, ("window_frames", "Ninja/Campaign-v0", {"size": 31})
    ),
    Measure("Process start to first step", "s", ("seconds_to_first_step",)),
    Measure("Memory, 4,096 envs", "KB each", ("kilobytes_per_env", 4096), once=True),
    Measure("Growth in a million resets", "KB", ("kilobytes_grown", 10**6), once=True),
    Measure("Training, two cores", STEPS, ("training_rate",), cores=2, once=True),
    Measure("Training to 75% wins", "s", ("training_seconds", 0.75), cores=2, once=True),
]


@click.command(help=__doc__)
@click.option("--peers", required=True, metavar="PYTHON", help="A Python that has peers.txt.")
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True)
@click.option("--quick", is_flag=True, help="Leave out memory and training.")
def main(peers: str, rounds: int, quick: bool) -> None:
    possible = [each for each in MEASURES if each.processes * each.cores <= len(CORES)]
    plan = [each for each in possible if not each.once] * rounds
    plan += [each for each in possible if each.once and not quick]
    figures: dict[str, list[float]] = {}
    for measure in track(plan, "Measuring", auto_refresh=False, transient=True):
        figures.setdefault(measure.title, []).append(measure.take(peers))

    table = Table("Measure", "Median", "Range", "Ratio", "To", box=box.MARKDOWN)
    for measure in MEASURES:
        if found := figures.get(measure.title):
            ratio = ""
            if measure.against:
                pairs = zip(found, figures[measure.against], strict=True)
                ratio = f"{statistics.median(ours / theirs for ours, theirs in pairs):.2f}"
            median = f"{_rounded(statistics.median(found))} {measure.unit}"
            spread = f"{_rounded(min(found))} to {_rounded(max(found))}" if found[1:] else ""
            table.add_row(measure.title, median, spread, ratio, measure.against)
    Console(width=120).print(table)


def _rounded(figure: float) -> str:
    return f"{float(f'{figure:.3g}'):,.10g}"


if __name__ == "__main__":
    main()
