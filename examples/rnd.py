"""Random network distillation (Burda, Edwards, Storkey and Klimov, 2019) on Rooms.

A predictor learns to copy a fixed random network on the observations that the agent meets. Its
error is high on unfamiliar ones, and is paid as an intrinsic reward. Unlike the paper's agent, this
one has a single critic for both rewards.

    python rnd.py runs/rnd
"""

import sys
from pathlib import Path

import torch
from torch import nn

from ninja_agents.evaluation import evaluate
from ninja_agents.training import Hooks, TrainConfig, train_seeds


class RND(Hooks):
    def __init__(self, weight=0.002, learning_rate=1e-3, width=64):
        self.weight = weight
        self.learning_rate = learning_rate
        self.width = width

    def on_start(self, env):
        inputs = torch.Size(env.observation_space["grid"].shape).numel()
        self.target, self.predictor = (
            nn.Sequential(nn.Linear(inputs, self.width), nn.ReLU(), nn.Linear(self.width, 32))
            for _ in range(2)
        )
        self.target.requires_grad_(False)
        self.optimizer = torch.optim.Adam(self.predictor.parameters(), self.learning_rate)
        self.error = 0.0

    def intrinsic_reward(self, rollout):
        grids = torch.from_numpy(rollout.next_observations["grid"]).flatten(2).float()
        targets, errors = self.target(grids), []
        for grid, target in zip(grids, targets, strict=True):  # one step of every env at a time
            error = (self.predictor(grid) - target).square().mean(-1)
            self.optimizer.zero_grad()
            error.mean().backward()
            self.optimizer.step()
            errors.append(error.detach())
        errors = torch.stack(errors)
        self.error = errors.mean().item()
        # A bonus that was always positive would pay the agent for never reaching the exit.
        return self.weight * (errors - errors.mean()) / errors.std()

    def on_validation(self, figures):
        return {"rnd_error": self.error}


if __name__ == "__main__":
    out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/rnd")
    config = TrainConfig("Ninja/Rooms-v0", {"rooms": 6}, steps=2_000_000, validate_every=250_000)
    methods = {"rnd": RND(), "ppo": None}
    runs = {
        name: train_seeds(config, range(5), out / name, hooks=hooks, resume=True)
        for name, hooks in methods.items()
    }
    evaluate(runs, seeds=range(300)).show()
