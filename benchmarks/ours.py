"""ninja-env's measures, all through its public API. Each runs in a process of its own."""

from __future__ import annotations

import contextlib
import gc
import itertools
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import ninja_env
from timing import answer, batch_rate, calls_per_second, mean_seconds, single_rate

MAZE = "Ninja/Maze-v0"
_FIRST_STEP = f"""
import gymnasium as gym
env = gym.make("ninja_env:{MAZE}")
env.reset(seed=0)
env.step(0)
"""


def vector(num_envs: int, settings: dict[str, Any] | None = None, env_id: str = MAZE) -> float:
    env: Any = gym.make_vec(env_id, num_envs, **settings or {})
    with contextlib.closing(env):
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


def policy_vector(num_envs: int, env_id: str, steps: int) -> float:
    """The env alone, as it replays what the shipped policy did from the same seeds."""
    from ninja_agents import load

    env: Any = gym.make_vec(env_id, num_envs)
    agent = load("pretrained", env)
    agent.seed(0)
    obs, _ = env.reset(seed=0)
    recording = []
    for _ in range(steps):
        recording.append(agent.predict(obs)[0])
        obs = env.step(recording[-1])[0]

    def replay() -> float:
        env.reset(seed=0)
        started = time.perf_counter()
        for actions in recording:
            last = env.step(actions)[0]
        seconds = time.perf_counter() - started
        assert np.array_equal(last["grid"], obs["grid"]), "The replay left the recording."
        return seconds

    return num_envs * steps / mean_seconds(replay)


def large_maze(size: int) -> dict[str, float]:
    """A maze's enemies, and the microseconds of a random step and of the planner's choice.

    Resets are left out: they grow with the map, and would hide how a step grows.
    """
    from ninja_agents import load

    env: Any = gym.make(MAZE, size=size).unwrapped
    planner = load("planner", env)
    actions = itertools.cycle(np.random.default_rng(0).integers(4, size=1009).tolist())

    def step(action: Any) -> float:
        started = time.perf_counter()
        terminated = env.step(action)[2]
        seconds = time.perf_counter() - started
        if terminated:
            env.reset()
        return seconds

    def choose() -> float:
        started = time.perf_counter()
        action, _ = planner.predict(None)
        seconds = time.perf_counter() - started
        step(action)
        return seconds

    env.reset(seed=0)
    enemies = len(env.dungeon.enemies)
    stepping = mean_seconds(lambda: step(next(actions)))
    env.reset(seed=0)
    return {"enemies": enemies, "step": 1e6 * stepping, "choice": 1e6 * mean_seconds(choose)}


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


def expansions(env_id: str, is_batch: bool) -> float:
    """Nodes that a search expands in a second: a restore with new dice, a step and a snapshot.

    One env does them in a loop, and a vector env all at once. Each round keeps its new nodes.
    """
    env: Any = gym.make(env_id).unwrapped
    nodes = []
    for seed in range(64):
        env.reset(seed=seed)
        nodes += [env.snapshot()] * 4
    actions, seeds = np.arange(len(nodes)) % 4, itertools.count(0, len(nodes))

    def one_by_one() -> list[Any]:
        children = []
        for seed, (node, action) in enumerate(
            zip(nodes, actions.tolist(), strict=True), next(seeds)
        ):
            env.restore(node, seed=seed)
            env.step(action)
            children.append(env.snapshot())
        return children

    def at_once() -> Any:
        envs.restore(nodes, seed=next(seeds))
        envs.step(actions)
        return envs.snapshot()

    envs: Any = gym.make_vec(env_id, len(nodes))
    return len(nodes) * calls_per_second(at_once if is_batch else one_by_one)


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
        policy_vector,
        large_maze,
        window_frames,
        sb3_vector,
        single,
        resets,
        snapshots,
        expansions,
        seconds_to_first_step,
        kilobytes_per_env,
        kilobytes_grown,
    )
