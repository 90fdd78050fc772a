"""The examples ppo.py and level_replay.py."""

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


@pytest.fixture
def level_replay(ppo):
    return importlib.import_module("level_replay")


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


def test_every_episode_plays_a_seed_that_the_trainer_chose(ppo, level_replay):
    config, chosen = ppo.Config(num_envs=3, rollout_steps=40), []

    def choose(count):
        chosen.extend(range(7000 + len(chosen), 7000 + len(chosen) + count))
        return np.array(chosen[-count:])

    rules = {"max_episode_steps": 6, "level": ["#####", "#@.>#", "#####"]}
    envs = level_replay.ChosenSeeds(ppo.make_envs(config, **rules), choose)
    _, samples = first_samples(ppo, envs, config)
    played = set(samples.seed.tolist())
    assert samples.terminated.any()
    assert set(chosen[:-3]) <= played <= set(chosen)
    env = gym.make(config.env_id, obs_mode="flat", view=config.view, **rules)
    for seed in played:
        obs, _ = env.reset(seed=seed)
        for step in (samples.seed == seed).nonzero().flatten():
            assert np.array_equal(samples.obs[step], obs)
            obs, *_ = env.step(samples.action[step].item())


def test_the_sampler_favours_the_level_that_surprised_the_critic(level_replay):
    sampler = level_replay.LevelSampler(level_replay.Config(levels=4))
    advantages = torch.tensor([0.1, 0.2, -0.9, 0.3])
    sampler.update(SimpleNamespace(seed=torch.tensor([4, 9, 2, 7]), advantage=advantages))
    assert np.bincount(sampler.seeds(2000) % 4).argsort().tolist() == [0, 1, 3, 2]


@pytest.mark.slow
@pytest.mark.parametrize("example", ["ppo.py", "level_replay.py"])
def test_an_example_learns(example):
    printed = python(EXAMPLES / example, "--total-steps", "500000", "--eval-episodes", "100")
    trained, random = map(float, re.findall(r"^\S+ +([\d.]+)%", printed, re.MULTILINE))
    assert trained > random + 30
