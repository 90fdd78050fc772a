"""The peers' measures. This runs in their own environment."""

from __future__ import annotations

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


if __name__ == "__main__":
    answer(envpool, minigrid)
