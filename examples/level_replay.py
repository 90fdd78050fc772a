"""Level replay: the trainer chooses each episode's seed, and so its level. It builds on ppo.py.

A level's score is the mean size of its latest advantages, which is high where the critic is still
surprised. Episodes are drawn from a fixed set of levels, and favour those with high scores. This
is a short form of Prioritized Level Replay (Jiang, Grefenstette and Rocktäschel, 2021).

Try: python level_replay.py --help
"""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import ppo


@dataclass
class Config(ppo.Config):
    """Each field is also an option, as in --levels 500."""

    levels: int = 2000
    temperature: float = 1.0  # A lower one favours the highest scores more.
    uniform_share: float = 0.3  # This keeps the other levels' scores fresh. 1 turns replay off.


class LevelSampler:
    def __init__(self, config):
        self.config = config
        self.rng = np.random.default_rng(config.seed)
        self.scores = np.full(config.levels, np.inf)  # Levels that were never played rank first.
        self.chances = np.full(config.levels, 1 / config.levels)

    def seeds(self, count):
        """Draw seeds. With num_levels=n the level is seed % n, and the rest varies the dice."""
        levels = self.rng.choice(self.config.levels, count, p=self.chances)
        return levels + self.config.levels * self.rng.integers(2**20, size=count)

    def update(self, samples):
        config = self.config
        played, level_of_step = np.unique(samples.seed.numpy() % config.levels, return_inverse=True)
        surprise = samples.advantage.abs().numpy()
        self.scores[played] = np.bincount(level_of_step, surprise) / np.bincount(level_of_step)
        ranks = 1 + np.argsort(np.argsort(-self.scores))
        weights = ranks ** (-1 / config.temperature)
        share = config.uniform_share
        self.chances = (1 - share) * weights / weights.sum() + share / config.levels


class ChosenSeeds(gym.vector.VectorWrapper):
    """Starts every episode with a seed from `choose(count)`, in place of the env's own."""

    def __init__(self, envs, choose):
        super().__init__(envs)
        self.choose = choose

    def reset(self, *, seed=None, options=None):
        self.ended = np.zeros(self.num_envs, bool)
        return self.env.reset(seed=self.choose(self.num_envs), options=options)

    def step(self, actions):
        obs, reward, terminated, truncated, info = self.env.step(actions)
        if self.ended.any():  # This step has reset these envs. Reset them again, with our seeds.
            seeds = info["seed"]
            seeds[self.ended] = self.choose(self.ended.sum())
            obs, _ = self.env.reset(seed=seeds, options={"reset_mask": self.ended})
        self.ended = terminated | truncated
        return obs, reward, terminated, truncated, info


if __name__ == "__main__":
    config = ppo.parse(Config)
    sampler = LevelSampler(config)
    envs = ChosenSeeds(ppo.make_envs(config, num_levels=config.levels), sampler.seeds)
    ppo.report(ppo.train(envs, config, on_samples=sampler.update), config)
    print("The levels with the highest scores:", *np.argsort(-sampler.scores)[:5])
