"""PPO in one file of plain PyTorch, on the native vector env. Try: python ppo.py --help

Two things about the ends of episodes are easy to get wrong, and `samples_of` and `advantages_of`
handle them.

- A Gymnasium vector env returns an episode's last observation, and spends the next `step` on the
  reset. That step ignores its action, so nothing may be learned from it.
- The step limit truncates an episode that could have gone on, so its last observation still has
  a value. Only a terminated episode is worth nothing more.
"""

import argparse
from collections import deque
from dataclasses import dataclass, fields
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from ninja_agents.evaluation import evaluate  # Importing this also registers the ids.


@dataclass
class Config:
    """Each field is also an option, as in --total-steps 200000."""

    env_id: str = "Ninja/Maze-v0"
    view: int = 5  # A plain MLP learns much sooner from a small window.
    seed: int = 0
    total_steps: int = 1_000_000
    num_envs: int = 128
    rollout_steps: int = 32  # of each env, between updates
    epochs: int = 2
    minibatches: int = 8
    learning_rate: float = 2e-3  # It falls to 0 over the run.
    gamma: float = 0.97
    gae_lambda: float = 0.9
    clip: float = 0.2
    value_weight: float = 0.5
    entropy_weight: float = 0.01
    max_grad_norm: float = 0.5
    eval_split: str = "test"  # Use validation while you tune.
    eval_episodes: int = 1000


class Agent(nn.Module):
    def __init__(self, envs, width=128):
        super().__init__()
        (inputs,) = envs.single_observation_space.shape
        self.trunk = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.actor = nn.Linear(width, envs.single_action_space.n)
        self.critic = nn.Linear(width, 1)

    def forward(self, obs):
        """Return the distribution of actions, and the value."""
        features = self.trunk(torch.as_tensor(obs))
        policy = Categorical(logits=self.actor(features), validate_args=False)
        return policy, self.critic(features).squeeze(-1)


@torch.no_grad()
def rollouts(agent, envs, config):
    """Yield one rollout after another. Each tensor has the shape (step, env, ...)."""
    # Env i gets seed + i, so runs with neighbouring seeds would share most of their levels.
    obs, _ = envs.reset(seed=config.seed * config.num_envs)
    ended = np.zeros(config.num_envs, bool)
    while True:
        steps = []
        for _ in range(config.rollout_steps):
            policy, value = agent(obs)
            action = policy.sample()
            next_obs, reward, terminated, truncated, info = envs.step(action.numpy())
            steps.append(
                {
                    "obs": obs,
                    "action": action,
                    "log_prob": policy.log_prob(action),
                    "value": value,
                    "reward": reward.astype(np.float32),
                    "terminated": terminated,
                    "ended": terminated | truncated,
                    "played": ~ended,  # False if this step only reset the env
                    "seed": info["seed"],
                    "won": info["is_success"],
                }
            )
            obs, ended = next_obs, terminated | truncated
        columns = {key: torch.stack([torch.as_tensor(s[key]) for s in steps]) for key in steps[0]}
        rollout = SimpleNamespace(**columns)
        rollout.advantage = advantages_of(rollout, agent(obs)[1], config)
        yield rollout


def advantages_of(rollout, next_value, config):
    """Generalised advantage estimation. `next_value` is that of the latest observation."""
    advantages = torch.zeros_like(rollout.value)
    following = 0.0
    for t in reversed(range(len(advantages))):
        # After a truncation, next_value belongs to the episode's own last observation.
        target = rollout.reward[t] + config.gamma * next_value * ~rollout.terminated[t]
        # Either kind of ending cuts the sum, since what follows is another episode.
        carried = config.gamma * config.gae_lambda * following * ~rollout.ended[t]
        advantages[t] = following = target - rollout.value[t] + carried
        next_value = rollout.value[t]
    return advantages


def samples_of(rollout):
    """The steps to learn from, in one flat batch. It leaves out those that only reset an env."""
    return SimpleNamespace(**{key: each[rollout.played] for key, each in vars(rollout).items()})


def update(agent, optimizer, samples, config):
    returns = samples.advantage + samples.value
    advantage = (samples.advantage - samples.advantage.mean()) / (samples.advantage.std() + 1e-8)
    for _ in range(config.epochs):
        for batch in torch.randperm(len(returns)).chunk(config.minibatches):
            policy, value = agent(samples.obs[batch])
            ratio = (policy.log_prob(samples.action[batch]) - samples.log_prob[batch]).exp()
            clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
            loss = (
                -torch.min(ratio * advantage[batch], clipped * advantage[batch]).mean()
                + config.value_weight * (value - returns[batch]).square().mean()
                - config.entropy_weight * policy.entropy().mean()
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), config.max_grad_norm)
            optimizer.step()


def train(envs, config):
    torch.set_num_threads(1)  # The network is too small to gain from more.
    torch.manual_seed(config.seed)
    agent = Agent(envs)
    optimizer = torch.optim.Adam(agent.parameters(), eps=1e-5, fused=True)
    steps_per_update = config.num_envs * config.rollout_steps
    updates = -(-config.total_steps // steps_per_update)
    wins = deque(maxlen=1000)
    for done, rollout in zip(range(updates), rollouts(agent, envs, config), strict=False):
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - done / updates)
        samples = samples_of(rollout)
        update(agent, optimizer, samples, config)
        wins.extend(samples.won[samples.ended].tolist())
        if wins and done % 20 == 19:
            print(f"step {(done + 1) * steps_per_update:,}: {np.mean(wins):.0%} of episodes won")
    return agent


def make_envs(config, **rules):
    return gym.make_vec(config.env_id, config.num_envs, obs_mode="flat", view=config.view, **rules)


def report(agent, config):
    """Evaluate on levels that training never meets."""

    @torch.no_grad()
    def ppo(obs):
        return agent(obs)[0].sample().item()

    settings = {"obs_mode": "flat", "view": config.view}
    levels = {"seeds": range(config.eval_episodes), "split": config.eval_split}
    evaluate([ppo, "random"], config.env_id, **levels, settings=settings, regret=False).show()


def parse(config_class):
    parser = argparse.ArgumentParser(description=config_class.__doc__)
    for field in fields(config_class):
        option = "--" + field.name.replace("_", "-")
        parser.add_argument(option, type=field.type, default=field.default, help="[%(default)s]")
    return config_class(**vars(parser.parse_args()))


if __name__ == "__main__":
    config = parse(Config)
    report(train(make_envs(config), config), config)
