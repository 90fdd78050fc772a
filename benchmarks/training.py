"""The measures of training. Each runs in a process of its own."""

from __future__ import annotations

import csv
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import CombinedExtractor
from torch import nn

import ninja_env
from ninja_agents import load, make_vec_env
from ninja_agents.training import TrainConfig
from timing import answer

_STOCK_ROLLOUTS = 6
_OUR_STEPS = 2_000_000
_GOAL = 0.9
_TEST_EPISODES = 3000
_WATCH_SECONDS = 0.05
_TRAIN = [sys.executable, "-P", "-m", "ninja_env", "train"]


class SharedLayers(CombinedExtractor):
    """An MLP over the whole observation that actor and critic share, as they share ours."""

    def __init__(self, space: Any, hidden: tuple[int, ...]) -> None:
        super().__init__(space)
        layers = [nn.Linear(*shape) for shape in pairwise((self.features_dim, *hidden))]
        self.layers = nn.Sequential(*(each for layer in layers for each in (layer, nn.ReLU())))
        self._features_dim = hidden[-1]

    def forward(self, observations: Any) -> Any:
        return self.layers(super().forward(observations))


def stock_ppo() -> float:
    """Steps a second of SB3's own PPO on our vector env, with the options of our window network."""
    config = TrainConfig(network="window")
    torch.set_flush_denormal(True)
    model = PPO(
        "MultiInputPolicy",
        make_vec_env(config.env, config.num_envs),
        n_steps=config.n_steps,
        batch_size=config.batch_size,
        n_epochs=config.epochs,
        policy_kwargs={
            "features_extractor_class": SharedLayers,
            "features_extractor_kwargs": {"hidden": config.hidden},
            "net_arch": [],
        },
        device="cpu",
    )
    model.learn(config.rollout)
    started = time.perf_counter()
    model.learn(_STOCK_ROLLOUTS * config.rollout, reset_num_timesteps=False)
    return _STOCK_ROLLOUTS * config.rollout / (time.perf_counter() - started)


def train(cores: int, *options: str) -> float:
    """Steps a second of ``ninja-env train`` after its first result, with a validation included."""
    with tempfile.TemporaryDirectory() as folder:
        options += ("--out", folder, "--steps", str(_OUR_STEPS), "--cores", str(cores))
        subprocess.run([*_TRAIN, *options], check=True, stdout=subprocess.DEVNULL)
        with Path(folder, "progress.csv").open() as file:
            first, *_, last = csv.DictReader(file)
    steps, seconds = (float(last[name]) - float(first[name]) for name in ("steps", "seconds"))
    return steps / seconds


def learning(seed: int) -> dict[str, float]:
    """The seconds until a default run wins 90% of test mazes, and its final win rate in percent.

    The run is left alone, and each weights file that it writes is tested afterwards. The time lies
    on the line between the first that reaches the goal and the one before.
    """
    with tempfile.TemporaryDirectory() as folder:
        written, times = Path(folder, "run", "policy.safetensors"), dict[bytes, float]()
        command = [*_TRAIN, "--out", str(written.parent), "--cores", "2", "--seed", str(seed)]
        started, seen = time.perf_counter(), 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                time.sleep(_WATCH_SECONDS)
                if written.exists() and seen != (seen := written.stat().st_mtime_ns):
                    times.setdefault(written.read_bytes(), time.perf_counter() - started)
        assert run.returncode == 0, "The run failed."
        figures = {"whole": time.perf_counter() - started, "final": 100 * _win_rate(written)}
        last_seconds = last_rate = 0.0
        for weights, seconds in times.items():
            written.write_bytes(weights)
            if (rate := _win_rate(written)) >= _GOAL:
                goal = np.interp(_GOAL, (last_rate, rate), (last_seconds, seconds))
                return {**figures, "goal": float(goal)}
            last_seconds, last_rate = seconds, rate
    raise AssertionError("The run never reached the goal.")


def _win_rate(weights: Path) -> float:
    envs = gym.make_vec("Ninja/Maze-v0", _TEST_EPISODES, split="test")
    agent = load(weights, envs)
    agent.seed(0)
    obs, _ = envs.reset(seed=0)
    actions, playing, wins = np.zeros(_TEST_EPISODES, int), np.ones(_TEST_EPISODES, bool), 0
    while playing.any():
        actions[playing] = agent.predict({name: part[playing] for name, part in obs.items()})[0]
        obs, _, terminated, truncated, info = envs.step(actions)
        wins += np.sum(playing & info.get("is_success", False))
        playing &= ~(terminated | truncated)
    return wins / _TEST_EPISODES


if __name__ == "__main__":
    if not ninja_env.COMPILED:
        sys.exit(f"This is the wrong build: {ninja_env.__file__}. Use `make bench`.")
    answer(stock_ppo, train, learning)
