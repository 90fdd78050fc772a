"""The peers' measures. This runs in their own environment."""

from __future__ import annotations

import contextlib
import tempfile

from timing import answer, batch_rate, single_rate

TASK = "MiniGrid-DoorKey-8x8-v0"


def envpool(num_envs: int, task: str = TASK) -> float:
    from envpool import make_gymnasium

    env = make_gymnasium(task, num_envs=num_envs, num_threads=1, seed=0)
    env.reset()
    return batch_rate(env, num_envs, env.action_space.n)


def minigrid() -> float:
    import gymnasium as gym

    return single_rate(gym.make(f"minigrid:{TASK}"))


def pufferlib(num_envs: int) -> float:
    # Importing it leaves a link in the working folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        from pufferlib.ocean.grid.grid import Grid  # type: ignore[import-not-found]

    env = Grid(num_envs=num_envs, map_size=15, max_size=15)
    env.reset(seed=0)
    return batch_rate(env, num_envs, env.single_action_space.n)


if __name__ == "__main__":
    answer(envpool, minigrid, pufferlib)
