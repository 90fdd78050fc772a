"""Measures ninja-env beside its peers, and prints medians and ratios. Linux only.

Give NAMES to measure only the rows whose titles hold one of them, and what those are compared with.
"""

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
OURS, RELEASE, PEERS, PUFFERLIB = "ours", "release", "peers", "pufferlib"


@dataclass(frozen=True)
class Measure:
    """A row of the table.

    Attributes:
        call: A function of the ``script``, and its arguments.
        against: The title of the row that this one is divided by, round by round.
        as_cost: Whether to divide the other way round: how many of those one of these costs.
        part: Which figure, if the function returns several. Such rows share one call.
        python: Whose Python runs it.
        script: The file that has the function, unless the Python is a peer's.
        cores: How many cores its process, and any that it starts, may use.
        slow: Whether ``--quick`` leaves it out.
        once: Whether it is measured only once, since it does not vary.
        seeds: If it is not 0, each of so many seeds is a round, and the call's last argument.
        note: What to say about it under the table.
    """

    title: str
    unit: str
    call: tuple[Any, ...]
    against: str | None = None
    as_cost: bool = False
    part: str | None = None
    python: str = OURS
    script: str = "ours"
    cores: int = 1
    slow: bool = False
    once: bool = False
    seeds: int = 0
    environment: dict[str, str] = field(default_factory=dict)
    note: str = ""

    def take(self, python: str, turn: int, taken: dict[str, Any]) -> float | None:
        """Measure in a new, pinned process, unless this round has. ``None`` if that fails."""
        name, *arguments = self.call
        arguments += [turn] if self.seeds else []
        script = HERE / (f"{self.script}.py" if self.python in (OURS, RELEASE) else "peers.py")
        command = [python, str(script), name, *map(json.dumps, arguments)]
        key = repr((command, self.environment))
        if key not in taken:
            environment = {**os.environ, "OMP_NUM_THREADS": "1", **self.environment}
            os.sched_setaffinity(0, CORES[: self.cores])  # The child inherits it.
            done = subprocess.run(command, stdout=subprocess.PIPE, env=environment, check=False)
            taken[key] = None if done.returncode else json.loads(done.stdout.splitlines()[-1])
        answer = taken[key]
        return None if answer is None else float(answer[self.part] if self.part else answer)


POOL_64, POOL_256, MINIGRID = "EnvPool, 64 envs", "EnvPool, 256 envs", "MiniGrid, one env"
OURS_64, OURS_256, RESETS = "Vector env, 64 envs", "Vector env, 256 envs", "reset()"
CRAFTAX, PUFFER = "Craftax-Classic, 256 envs", "PufferLib's maze, 256 envs"
ONE_WORKER, ONE_ENV = "One worker, 1,024 envs", "One env"
STOCK_PPO, ONE_CORE = "Stock SB3 PPO, one core", "Training, one core"
WINDOW = "Training the window network, one core"
TRAINING: dict[str, Any] = {"script": "training", "slow": True}
EVALUATION = "Evaluation, 1,000 episodes"
STEPS, FRAMES = "steps/s", "frames/s"
MAZE, DEPTHS = "Ninja/Maze-v0", "Ninja/Depths-v0"
PACKED = ("vector", 256, {"obs_mode": "packed"})
DEPTHS_POLICY = ("policy_vector", 256, DEPTHS, 400)
OLD_DEPTHS = "Depths, the policy's actions, last release"
SKILLS = ("Keys", "Rooms", "Memory", "Mission", "Crossing", "Sokoban")
KEYS = "Keys, 256 envs"
SIZES = (51, 161, 511)

# Each peer stands just before what is compared with it.
MEASURES = [
    Measure(POOL_64, STEPS, ("envpool", 64), python=PEERS),
    Measure(OURS_64, STEPS, ("vector", 64), POOL_64),
    Measure("Pixels, 64 envs", STEPS, ("vector", 64, {"obs_mode": "pixels"}), POOL_64),
    Measure("Ten times the size, 64 envs", STEPS, ("vector", 64, TEN_TIMES), OURS_64),
    Measure(POOL_256, STEPS, ("envpool", 256), python=PEERS),
    Measure(OURS_256, STEPS, ("vector", 256), POOL_256),
    Measure("Packed, 256 envs", STEPS, PACKED, POOL_256),
    Measure(
        PUFFER,
        STEPS,
        ("pufferlib", 256),
        OURS_256,
        python=PUFFERLIB,
        note="PufferLib's maze has no enemies, ready-made maps and an observation of 121 bytes.",
    ),
    Measure("SB3 vector env, 256 envs", STEPS, ("sb3_vector", 256), POOL_256),
    Measure("Maze, the policy's actions", STEPS, ("policy_vector", 256, MAZE, 400), POOL_256),
    Measure("Vector env, 4,096 envs", STEPS, ("vector", 4096), OURS_256),
    *(
        Measure(f"{name}, 256 envs", STEPS, ("vector", 256, {}, f"Ninja/{name}-v0"), OURS_256)
        for name in ("Timed", "Campaign", "Fog", "Tiny", *SKILLS)
    ),
    *(
        Measure(f"A user's {name}", STEPS, ("vector", 256, {}, f"tasks:Bench/{name}-v0"), KEYS)
        for name in ("Courier", "Painting")
    ),
    Measure("Arena, 256 envs", STEPS, ("vector", 256, {}, "Ninja/Arena-v0"), POOL_256),
    Measure(ONE_WORKER, STEPS, ("vector", 1024)),
    Measure(
        "Two workers, 1,024 envs each", STEPS, ("vector", 2048, {"workers": 2}), ONE_WORKER, cores=2
    ),
    Measure(CRAFTAX, STEPS, ("envpool", 256, "Craftax-Classic-Symbolic-v1"), python=PEERS),
    Measure("Depths, 256 envs", STEPS, ("vector", 256, {}, DEPTHS), CRAFTAX),
    Measure("Depths, unmasked actions only", STEPS, ("masked_vector", 256, DEPTHS), CRAFTAX),
    Measure(OLD_DEPTHS, STEPS, DEPTHS_POLICY, python=RELEASE),
    Measure("Depths, the policy's actions", STEPS, DEPTHS_POLICY, OLD_DEPTHS),
    Measure(MINIGRID, STEPS, ("minigrid",), python=PEERS),
    Measure(ONE_ENV, STEPS, ("single",), MINIGRID),
    Measure("One env, interpreted", STEPS, ("single",), MINIGRID, environment=INTERPRETED),
    Measure("snapshot() and restore()", "a second", ("snapshots",), ONE_ENV, as_cost=True),
    *(
        Measure(
            f"Search on {name}, {how}",
            "nodes/s",
            ("expansions", f"Ninja/{name}-v0", how != "one env"),
            None if how == "one env" else f"Search on {name}, one env",
        )
        for name in ("Tiny", "Maze")
        for how in ("one env", "256 envs")
    ),
    *(
        Measure(
            f"{name}, size {size}",
            unit,
            ("large_maze", size),
            None if size == SIZES[0] else f"{name}, size {SIZES[0]}",
            part=part,
        )
        for name, unit, part in (
            ("Enemies", "enemies", "enemies"),
            ("A step", "µs", "step"),
            ("The planner's choice", "µs", "choice"),
        )
        for size in SIZES
    ),
    Measure(RESETS, "a second", ("resets", {})),
    Measure("reset(), ten times the size", "a second", ("resets", TEN_TIMES), RESETS),
    Measure("Drawing Fog", FRAMES, ("window_frames", "Ninja/Fog-v0", {})),
    Measure(
        "Drawing the largest campaign", FRAMES, ("window_frames", "Ninja/Campaign-v0", {"size": 31})
    ),
    *(
        Measure(f"Browser, {title}", unit, call, part=part, script="browser", cores=2, slow=True)
        for title, unit, call, part in (
            ("key to screen", "ms", ("key_delays",), "median"),
            ("key to screen, 95th percentile", "ms", ("key_delays",), "slow"),
            ("Arena", FRAMES, ("arena_frames",), None),
            ("100 visitors' delay", "ms", ("whole_class", 100), "delay"),
            ("100 visitors' memory", "MB", ("whole_class", 100), "memory"),
        )
    ),
    Measure("Process start to first step", "s", ("seconds_to_first_step",)),
    Measure("Memory, 4,096 envs", "KB each", ("kilobytes_per_env", 4096), slow=True, once=True),
    Measure("Growth in a million resets", "KB", ("kilobytes_grown", 10**6), slow=True, once=True),
    Measure(EVALUATION, "s", ("seconds",), script="evaluation", cores=2),
    Measure(
        "Evaluation, isolated",
        "s",
        ("seconds", "--isolate"),
        EVALUATION,
        script="evaluation",
        cores=2,
    ),
    Measure(STOCK_PPO, STEPS, ("stock_ppo",), **TRAINING),
    Measure(WINDOW, STEPS, ("train", 1, "--network=window"), STOCK_PPO, **TRAINING),
    Measure(ONE_CORE, STEPS, ("train", 1), WINDOW, **TRAINING),
    Measure("Training, two cores", STEPS, ("train", 2), ONE_CORE, cores=2, **TRAINING),
    *(
        Measure(
            f"Learning, {title}{suffix}",
            unit,
            ("learning",),
            None if suffix else f"Learning, {title}, last release",
            part=part,
            python=python,
            cores=2,
            seeds=5,
            **TRAINING,
        )
        for title, unit, part in (
            ("until 90% of test mazes are won", "s", "goal"),
            ("the whole run", "s", "whole"),
            ("the final win rate", "%", "final"),
        )
        for python, suffix in ((RELEASE, ", last release"), (OURS, ""))
    ),
]


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--release", metavar="PYTHON", help="A Python that has our last release.")
@click.option("--peers", metavar="PYTHON", help="A Python that has peers.txt.")
@click.option("--pufferlib", metavar="PYTHON", help="A Python that has PufferLib 3.0.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--quick", is_flag=True, help="Leave out memory, training and the browser.")
def main(names: tuple[str, ...], rounds: int, quick: bool, **others: str | None) -> None:
    pythons = {OURS: sys.executable, **others}
    measures, notes = [], []
    for measure in chosen(names):
        if pythons[measure.python] is None:
            notes.append(f"Left out: {measure.title}. It needs --{measure.python}.")
        elif measure.cores > len(CORES):
            notes.append(f"Left out: {measure.title}. It needs {measure.cores} cores.")
        elif not (quick and measure.slow):
            measures.append(measure)

    turns = {each.title: each.seeds or (1 if each.once else rounds) for each in measures}
    all_turns = range(max(turns.values(), default=0))
    plan = [(turn, each) for turn in all_turns for each in measures if turn < turns[each.title]]
    taken: list[dict[str, Any]] = [{} for _ in all_turns]
    figures: dict[str, list[float]] = {}
    failed = []
    for turn, measure in track(plan, "Measuring", auto_refresh=False, transient=True):
        if measure.title in failed:
            continue
        figure = measure.take(str(pythons[measure.python]), turn, taken[turn])
        if figure is None:
            failed.append(measure.title)
            figures.pop(measure.title, None)
        else:
            figures.setdefault(measure.title, []).append(figure)

    Console(width=180).print(table_of(figures))
    for note in [each.note for each in measures if each.note] + notes:
        click.echo(note)
    if failed:
        raise click.ClickException(f"These failed, as it says above: {'; '.join(failed)}.")


def chosen(names: tuple[str, ...]) -> list[Measure]:
    """The rows whose titles hold one of the names, and those that they are compared with."""
    wanted: set[str | None] = set()
    for name in names or ("",):
        found = [each for each in MEASURES if name.lower() in each.title.lower()]
        if not found:
            titles = "\n".join(each.title for each in MEASURES)
            raise click.UsageError(f"No row has {name!r} in its title. The rows are:\n{titles}")
        wanted.update(title for each in found for title in (each.title, each.against))
    return [each for each in MEASURES if each.title in wanted]


def table_of(figures: dict[str, list[float]]) -> Table:
    """Each row's median and range, and the median of its rounds' ratios."""
    table = Table("Measure", "Median", "Range", "Ratio", "To", box=box.MARKDOWN)
    for measure in MEASURES:
        if found := figures.get(measure.title):
            ratio = against = ""
            if measure.against in figures:
                pairs = zip(found, figures[measure.against], strict=True)
                middle = statistics.median(ours / theirs for ours, theirs in pairs)
                ratio = f"{1 / middle if measure.as_cost else middle:.2f}"
                against = measure.against + (" (cost in steps)" if measure.as_cost else "")
            median = f"{_rounded(statistics.median(found))} {measure.unit}"
            spread = f"{_rounded(min(found))} to {_rounded(max(found))}" if found[1:] else ""
            table.add_row(measure.title, median, spread, ratio, against)
    return table


def _rounded(figure: float) -> str:
    return f"{float(f'{figure:.3g}'):,.10g}"


if __name__ == "__main__":
    main()
