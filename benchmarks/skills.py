"""Trains PPO on each skill task at several difficulties, and with its skill taken away.

    python benchmarks/skills.py runs/skills docs/images/skills-ppo.png

It prints the tables of docs/skills.md, and draws its plot. A run that is there already is kept.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from ninja_agents.evaluation import evaluate
from ninja_agents.plots import COLOURS
from ninja_agents.training import TrainConfig, train

CURVES = {
    "Keys": ("doors", [3, 5, 8]),
    "Rooms": ("rooms", [4, 6, 8]),
    "Memory": ("distance", [8, 24, 72]),
    "Mission": ("clauses", [2, 4, 6]),
    "Crossing": ("rivers", [3, 10, 40]),
}
"""Each task's keyword and its values, of which the first is the default."""

WITHOUT_THE_SKILL: dict[str, dict[str, Any]] = {
    "Memory": {"algorithm": "ppo"},
    "Mission": {"settings": {"hide": ["mission_*"]}},
    "Crossing": {"settings": {"rewards": {"cost": 0}}},
}


def result(task: str, run: Path, options: dict[str, Any]) -> Any:
    """Train with the task's defaults on one core, and return the results on the test split."""
    config = TrainConfig(env=f"Ninja/{task}-v0", cores=1, **options)
    if not (run / "model.zip").exists():
        train(config, run, overwrite=True, quiet=True)
    (agent,) = evaluate(run, config.env, settings=options.get("settings")).summary.agents
    low, high = agent.win_rate_ci
    scores = ", ".join(f"{name} {mean:.2f}" for name, mean in agent.mean_scores.items())
    print(f"| {run.name} | {agent.win_rate:.1%} ({low:.1%} to {high:.1%}) | {scores} |", flush=True)
    return agent


def main(folder: Path, picture: Path) -> None:
    figure = Figure((10, 2.6), layout="constrained")
    panels = figure.subplots(1, len(CURVES), sharey=True)
    for axes, (task, (keyword, values)) in zip(panels, CURVES.items(), strict=True):
        agents = [
            result(task, folder / f"{task}-{value}", {"settings": {keyword: value}})
            for value in values
        ]
        if task in WITHOUT_THE_SKILL:
            result(task, folder / f"{task}-without", WITHOUT_THE_SKILL[task])
        axes.plot(values, [agent.win_rate for agent in agents], marker="o", color=COLOURS[0])
        lows, highs = zip(*(agent.win_rate_ci for agent in agents), strict=True)
        axes.vlines(values, lows, highs, color=COLOURS[0])
        axes.set(title=task, xlabel=keyword, xscale="log", ylim=(-0.04, 1.04))
        axes.set_xticks(values, map(str, values))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e6e6e6")
    panels[0].set_ylabel("Win rate on the test split")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
