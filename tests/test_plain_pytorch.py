"""The example ppo.py."""

import importlib
import re
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import torch

from processes import TESTS, python

EXAMPLES = TESTS.parent / "examples"


@pytest.fixture
def ppo(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module("ppo")


def first_samples(ppo, envs, config):
    torch.manual_seed(0)
    agent = ppo.Agent(envs)
    return agent, ppo.samples_of(next(ppo.rollouts(agent, envs, config)))


def test_a_truncated_episode_keeps_its_last_value_and_a_terminated_one_does_not(ppo):
    # Both envs end at step 1, and spend step 2 on the reset. Only the first is terminated.
    rollout = SimpleNamespace(
        value=torch.tensor([[1.0, 1], [2, 2], [8, 8], [100, 100]]),
        reward=torch.tensor([[0.0, 0], [1, 1], [0, 0], [50, 50]]),
        terminated=torch.tensor([[0, 0], [1, 0], [0, 0], [0, 0]]).bool(),
        ended=torch.tensor([[0, 0], [1, 1], [0, 0], [0, 0]]).bool(),
    )
    advantages = ppo.advantages_of(rollout, torch.zeros(2), ppo.Config(gamma=0.5, gae_lambda=1))
    assert (advantages + rollout.value)[:2].tolist() == [[0.5, 2.5], [1, 5]]


def test_the_samples_are_the_steps_of_whole_episodes_without_the_resets(ppo):
    config = ppo.Config(num_envs=1, rollout_steps=12)
    rules = {"max_episode_steps": 3, "enemies": 0, "traps": 0}
    agent, samples = first_samples(ppo, ppo.make_envs(config, **rules), config)
    assert samples.ended.tolist() == [False, False, True] * 3
    env = gym.make(config.env_id, obs_mode="flat", view=config.view, **rules)
    for step in range(9):
        if step % 3 == 0:
            obs, _ = env.reset(seed=samples.seed[step].item())
        assert np.array_equal(samples.obs[step], obs)
        obs, reward, _, truncated, _ = env.step(samples.action[step].item())
        if truncated:
            target = reward + config.gamma * agent(obs)[1].item()
            assert (samples.advantage + samples.value)[step] == pytest.approx(target, abs=1e-6)


@pytest.mark.slow
def test_it_learns():
    printed = python(EXAMPLES / "ppo.py", "--total-steps", "500000", "--eval-episodes", "100")
    trained, random = map(float, re.findall(r"^\S+ +([\d.]+)%", printed, re.MULTILINE))
    assert trained > random + 30
