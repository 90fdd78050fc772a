"""The code that the sample runs of version 0.2.0 were trained with."""

import gymnasium as gym
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn


class Mirror(gym.ActionWrapper):
    def action(self, action):
        return 3 - action


class StatsOnly(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 8)
        self.layer = nn.Linear(space["stats"].shape[0], 8)

    def forward(self, obs):
        return self.layer(obs["stats"])


class Counter(BaseCallback):
    def _on_step(self):
        self.logger.record("calls", self.n_calls)
        return True


def stacked(**keywords):
    env = gym.make("ninja_env:Ninja/Maze-v0", obs_mode="flat", **keywords)
    return gym.wrappers.FrameStackObservation(env, 2)


gym.register("Sample/Stacked-v0", stacked)
