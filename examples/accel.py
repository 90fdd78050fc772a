"""Prioritised level replay with edits, after ACCEL (Parker-Holder et al., 2022), on Maze.

A level's score is its positive value loss: how much better the agent did there than its critic
expected. A buffer keeps the levels that score highest. Each rollout plays some of those again, some
edited copies of them, and some new random levels. With edited_share=0 this is plain Prioritized
Level Replay (Jiang, Grefenstette and Rocktäschel, 2021).

Unlike the paper's agent, this one also learns from the first episode on a new or edited level, so
every step trains it, as in the run on random levels that it is compared with.

    python accel.py runs/accel
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ninja_agents.evaluation import evaluate
from ninja_agents.training import Hooks, TrainConfig, train_seeds
from ninja_env import SettingError

WALL, FLOOR = "#", "."
MOVED = "@>"  # the ninja and the exit, of which a level has one each
ADDED = "^ghB"  # a trap and the three enemies


@dataclass
class Accel(Hooks):
    """It draws from NumPy's global generator, which a run seeds, and which a resume restores."""

    capacity: int = 4000
    levels_a_rollout: int = 256
    new_share: float = 0.25
    edited_share: float = 0.25
    edits: int = 5
    temperature: float = 1.0  # A lower one favours the highest scores more.
    staleness: float = 0.3  # This share of the replays goes by how long ago a level was played.

    def on_start(self, env):
        self.env = env
        self.rollouts = 0
        self.scores = {}
        self.last_played = {}
        self.generations = {}  # How often each level's ancestors were edited

    def next_levels(self, rollout):
        if rollout is not None:
            self.score(rollout)
        count = self.levels_a_rollout
        if len(self.scores) < count:
            return [self.new_level() for _ in range(count)]
        new, edited = round(count * self.new_share), round(count * self.edited_share)
        chosen = self.replayed(count - new)
        levels = [self.new_level() for _ in range(new)]
        levels += [self.edited(level) for level in chosen[:edited]] + chosen[edited:]
        np.random.shuffle(levels)
        return levels

    def on_validation(self, figures):
        generations = [self.generations.get(level, 0) for level in self.scores]
        return {"buffer_size": len(generations), "mean_generation": np.mean(generations)}

    def score(self, rollout):
        """Score the levels that were played, and keep the best."""
        self.rollouts += 1
        gains = defaultdict(list)
        for level, gain in zip(rollout.levels.flat, rollout.advantages.clip(0).flat, strict=True):
            gains[level].append(float(gain))
        for level, its in gains.items():
            self.scores[level] = sum(its) / len(its)
            self.last_played[level] = self.rollouts
        for level in sorted(self.scores, key=self.scores.get)[: -self.capacity]:
            del self.scores[level], self.last_played[level]
        self.generations = {
            level: count
            for level, count in self.generations.items()
            if level in self.scores or level in gains
        }

    def replayed(self, count):
        """Draw levels from the buffer, by the rank of their scores and by their staleness."""
        levels = sorted(self.scores, key=self.scores.get, reverse=True)
        by_rank = np.arange(1, len(levels) + 1) ** (-1 / self.temperature)
        by_age = np.array([1 + self.rollouts - self.last_played[level] for level in levels])
        chances = (1 - self.staleness) * by_rank / by_rank.sum()
        chances += self.staleness * by_age / by_age.sum()
        return [levels[place] for place in np.random.choice(len(levels), count, p=chances)]

    def new_level(self):
        self.env.reset(seed=np.random.randint(2**31))
        return self.env.unwrapped.level

    def edited(self, level):
        """Return a copy with a few random edits, or the level itself if they block the exit."""
        cells = np.array([list(row) for row in level.split()])
        inside = cells[1:-1, 1:-1]
        for _ in range(self.edits):
            edit(inside)
        child = "".join("".join(row) + "\n" for row in cells)
        try:
            self.env.reset(seed=0, options={"level": child})
        except SettingError:
            return level
        self.generations[child] = self.generations.get(level, 0) + 1
        return child


def edit(cells):
    """Clear a random cell or, if it is clear, put a wall or a piece there."""
    at = tuple(np.random.randint(cells.shape))
    if cells[at] == FLOOR:
        sign = np.random.choice([WALL, *ADDED, *MOVED], p=[0.6] + [0.05] * 4 + [0.1] * 2)
        if sign in MOVED:
            cells[cells == sign] = FLOOR
        cells[at] = sign
    elif cells[at] not in MOVED:
        cells[at] = FLOOR


if __name__ == "__main__":
    out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/accel")
    options = {"network": "window", "vf_coef": 2, "validate_every": 250_000}
    config = TrainConfig(steps=2_000_000, validate_on=[{"size": 31}], **options)
    methods = {"accel": Accel(), "random-levels": None}
    runs = {
        name: train_seeds(config, range(5), out / name, hooks=hooks, resume=True)
        for name, hooks in methods.items()
    }
    for size in (15, 31):
        evaluate(runs, seeds=range(500), settings={"size": size}).show()
