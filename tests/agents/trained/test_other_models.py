"""Models that other people's scripts saved: with VecNormalize, and by ARS."""

import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import ARS
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from ninja_agents import load, make_vec_env
from ninja_agents.evaluation import evaluate
from ninja_env import SettingError
from trajectories import rollout

MAZE = "Ninja/Maze-v0"


def flat_observations():
    env = gym.make(MAZE, obs_mode="flat")
    env.reset(seed=0)
    return env, [result[0] for result, _ in rollout(env, 40)]


@pytest.fixture(scope="module")
def normalized(tmp_path_factory):
    folder = tmp_path_factory.mktemp("normalized")
    env = VecNormalize(make_vec_env(MAZE, 4, 0, obs_mode="flat"))
    model = PPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(64)
    model.save(folder / "model.zip")
    env.save(folder / "stats.pkl")
    return model, env, folder


def test_a_model_plays_on_normalized_observations(normalized):
    model, statistics, folder = normalized
    env, seen = flat_observations()
    agent = load(f"{folder / 'model.zip'}:stats.pkl", env)
    ours = [agent.predict(obs, deterministic=True)[0] for obs in seen]
    assert ours == [
        model.predict(statistics.normalize_obs(obs), None, None, True)[0] for obs in seen
    ]
    assert ours != [model.predict(obs, deterministic=True)[0] for obs in seen]


def test_a_model_is_refused_without_its_statistics_unless_it_is_said_to_need_none(normalized):
    path = normalized[2] / "model.zip"
    with pytest.raises(SettingError, match=r"VecNormalize.*write .*model\.zip:stats\.pkl"):
        evaluate(path, seeds=[0])
    assert len(evaluate(f"{path}:none", seeds=[0]).rows) == 1
    assert load(path, normalized[1]).predict(normalized[1].reset())[0].shape == (4,)


def test_a_live_model_is_refused_without_its_statistics(normalized):
    with pytest.raises(SettingError, match="trained under VecNormalize"):
        evaluate(normalized[0], seeds=[0], settings={"obs_mode": "flat"})


@pytest.mark.parametrize("obs_mode", ["flat", "grid"])
def test_a_trained_dqn_is_refused_only_if_it_was_normalized(obs_mode, tmp_path):
    policy, keys = ("MlpPolicy", None) if obs_mode == "flat" else ("MultiInputPolicy", ["stats"])
    plain, other = (make_vec_env(MAZE, 2, 0, obs_mode=obs_mode) for _ in range(2))
    for name, env in [("plain", plain), ("scaled", VecNormalize(other, norm_obs_keys=keys))]:
        DQN(policy, env, buffer_size=99, seed=0).learn(40).save(tmp_path / name)
    assert len(evaluate(tmp_path / "plain.zip", seeds=[0]).rows) == 1
    with pytest.raises(SettingError, match="trained under VecNormalize"):
        evaluate(tmp_path / "scaled.zip", seeds=[0])


def test_a_file_that_holds_no_statistics_is_explained(normalized):
    with pytest.raises(SettingError, match=r"not from VecNormalize\.save"):
        evaluate(f"{normalized[2] / 'model.zip'}:model.zip", seeds=[0])


def test_a_model_of_ars_opens(tmp_path):
    env, seen = flat_observations()
    torch.manual_seed(0)
    model = ARS("MlpPolicy", env, zero_policy=False)
    model.save(tmp_path / "ars.zip")
    agent = load(tmp_path / "ars.zip", env)
    assert [agent.predict(obs)[0] for obs in seen] == [model.predict(obs)[0] for obs in seen]


@pytest.mark.parametrize("name", ["random", "pretrained"])
def test_sb3_contrib_can_evaluate_our_agents(name):
    env = make_vec_env("Ninja/Depths-v0", 2, 0, max_episode_steps=5)
    returns, lengths = evaluate_policy(load(name, env), env, 2, return_episode_rewards=True)
    assert lengths == [5, 5]
    assert np.isfinite(returns).all()


def test_an_archive_of_a_students_code_is_not_called_a_damaged_model(tmp_path):
    with zipfile.ZipFile(tmp_path / "work.zip", "w") as archive:
        archive.writestr("work/agent.py", "")
    with pytest.raises(SettingError, match=r"archive of Python files.*unpack it"):
        evaluate(tmp_path / "work.zip", seeds=[0])
