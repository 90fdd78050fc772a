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

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import CombinedExtractor
from torch import nn

import ninja_env
from ninja_agents import make_vec_env
from ninja_agents.training import TrainConfig
from timing import answer

_STOCK_ROLLOUTS = 6
_OUR_STEPS = 2_000_000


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
    """Steps a second of SB3's own PPO on our vector env, with the options of the default run."""
    config = TrainConfig()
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


def train(cores: int) -> float:
    """Steps a second of ``ninja-env train`` after its first result, with a validation included."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "ninja_env", "train", "--out", folder]
        options = ["--steps", str(_OUR_STEPS), "--cores", str(cores)]
        subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
        with Path(folder, "progress.csv").open() as file:
            first, *_, last = csv.DictReader(file)
    steps, seconds = (float(last[name]) - float(first[name]) for name in ("steps", "seconds"))
    return steps / seconds


if __name__ == "__main__":
    if not ninja_env.COMPILED:
        sys.exit(f"This is the wrong build: {ninja_env.__file__}. Use `make bench`.")
    answer(stock_ppo, train)
