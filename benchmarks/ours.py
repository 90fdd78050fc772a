"""ninja-env's measures, all through its public API. Each runs in a process of its own."""

from __future__ import annotations

import csv
import gc
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import ninja_env
from timing import answer, batch_rate, calls_per_second, single_rate

MAZE = "Ninja/Maze-v0"
_FIRST_STEP = f"""
import gymnasium as gym
env = gym.make("ninja_env:{MAZE}")
env.reset(seed=0)
env.step(0)
"""


def vector(num_envs: int, settings: dict[str, Any] | None = None, env_id: str = MAZE) -> float:
    env: Any = gym.make_vec(env_id, num_envs, **settings or {})
    env.reset(seed=0)
    return batch_rate(env, num_envs, env.single_action_space.n)


def masked_vector(num_envs: int, env_id: str) -> float:
    """Random actions that the masks allow. Most others do nothing, which would flatter a game."""
    env: Any = gym.make_vec(env_id, num_envs)
    env.reset(seed=0)
    shape = (31, num_envs, env.single_action_space.n)
    draws = itertools.cycle(np.random.default_rng(0).integers(1, 256, shape, np.uint8))
    return num_envs * calls_per_second(
        lambda: env.step((env.action_masks() * next(draws)).argmax(1))
    )


def window_frames(env_id: str, settings: dict[str, Any]) -> float:
    """Frames a second at the size of the window on a 1080p desktop, with a step every sixth."""
    import pygame

    from ninja_agents import load
    from ninja_env.ui import BASE_SIZE, Look, Overlay, Screen, arrange

    env: Any = gym.make(env_id, **settings).unwrapped
    agent, screen, frames = load("beeline", env), Screen(), itertools.count()
    surface = pygame.Surface([3 * side for side in BASE_SIZE], depth=32)
    env.reset(seed=0)

    def draw() -> None:
        frame = next(frames)
        if frame % 6 == 0:
            if env.step(agent.predict(None)[0])[2]:
                env.reset()
            screen.animator.watch(env.game, frame / 60, Look())
        screen.draw(surface, arrange(surface.size), env.game, [], Overlay(), frame / 60)

    return calls_per_second(draw)


def sb3_vector(num_envs: int) -> float:
    from ninja_agents import make_vec_env

    env = make_vec_env(MAZE, num_envs, seed=0)
    env.reset()
    return batch_rate(env, num_envs, 4)


def single() -> float:
    return single_rate(gym.make(MAZE))


def resets(settings: dict[str, Any]) -> float:
    env = gym.make(MAZE, **settings)
    env.reset(seed=0)
    return calls_per_second(env.reset)


def snapshots() -> float:
    env: Any = gym.make(MAZE).unwrapped
    env.reset(seed=0)
    for action in (0, 1, 2, 3):
        env.step(action)
    return calls_per_second(lambda: env.restore(env.snapshot()))


def seconds_to_first_step() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-P", "-c", _FIRST_STEP], check=True)
    return time.perf_counter() - started


def kilobytes_per_env(num_envs: int) -> float:
    """What the process grows by for a vector env in mid-play, with its latest observations."""
    gym.make_vec(MAZE, 1).reset(seed=0)
    before = _resident_kilobytes()
    env = gym.make_vec(MAZE, num_envs)
    env.reset(seed=0)
    for _ in range(300):
        latest = env.step(env.action_space.sample())
    assert latest
    return (_resident_kilobytes() - before) / num_envs


def kilobytes_grown(count: int) -> float:
    """What the process grows by over so many resets, after a tenth as many."""
    env = gym.make(MAZE)
    env.reset(seed=0)
    sizes = []
    for run in (count // 10, count):
        for _ in range(run):
            env.reset()
        sizes.append(_resident_kilobytes())
    return sizes[1] - sizes[0]


def training_seconds(win_rate: float) -> float:
    """When a run first validates this well, counted from the command's start."""
    seconds, rows = _train()
    start_up = seconds - rows[-1]["seconds"]
    reached = (row["seconds"] for row in rows if row["validation_win_rate"] >= win_rate)
    return start_up + next(reached, float("inf"))


def training_rate() -> float:
    """Steps a second once torch has loaded, validation and checkpoints included."""
    _, rows = _train()
    return rows[-1]["steps"] / rows[-1]["seconds"]


def _train() -> tuple[float, list[dict[str, float]]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "ninja_env", "train", "--out", folder]
        started = time.perf_counter()
        subprocess.run([*command, "--steps", "3000000"], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
        with Path(folder, "progress.csv").open() as file:
            rows = list(csv.DictReader(file))
    return seconds, [{name: float(value) for name, value in row.items()} for row in rows]


def _resident_kilobytes() -> float:
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1000


if __name__ == "__main__":
    if ("BENCH_INTERPRETED" in os.environ) == ninja_env.COMPILED:
        sys.exit(f"This is the wrong build: {ninja_env.__file__}. Use `make bench`.")
    answer(
        vector,
        masked_vector,
        window_frames,
        sb3_vector,
        single,
        resets,
        snapshots,
        seconds_to_first_step,
        kilobytes_per_env,
        kilobytes_grown,
        training_seconds,
        training_rate,
    )
