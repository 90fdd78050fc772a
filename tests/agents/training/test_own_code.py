"""A user's callbacks, networks, wrappers and ids."""

import csv
import threading
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FrameStackObservation, TransformReward
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from ninja_agents import load, make_vec_env
from ninja_agents.evaluation import evaluate
from ninja_agents.trained.weights import Weights
from ninja_agents.training import TrainConfig, resume, train
from ninja_agents.training.envs import EnvFactory, step_limit_of
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs import DEFAULT_ID
from tiny_runs import OPTIONS, ROLLOUT, SETTINGS, flags, same_weights, stopped, tiny


class Watcher(BaseCallback):
    def __init__(self, stop_at=None):
        super().__init__()
        self.stop_at, self.calls, self.episodes = stop_at, [], 0

    def _on_training_start(self):
        self.calls.append(self.locals["total_timesteps"])

    def _on_step(self):
        assert {"new_obs", "actions", "rewards", "values", "log_probs"} <= self.locals.keys()
        assert all("seed" in info for info in self.locals["infos"])
        self.episodes += self.locals["dones"].sum()
        self.logger.record("mine/episodes", self.episodes)
        return self.num_timesteps != self.stop_at

    def _on_rollout_end(self):
        self.calls.append("rollout")

    def _on_training_end(self):
        self.calls.append("end")


class Convolution(BaseFeaturesExtractor):
    def __init__(self, space, channels=2):
        planes, height, width = space["grid"].shape
        super().__init__(space, channels * height * width)
        self.layers = nn.Sequential(nn.Conv2d(planes, channels, 1), nn.BatchNorm2d(channels))

    def forward(self, obs):
        return self.layers(obs["grid"]).flatten(1)


def rows_of(folder):
    with folder.progress.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return train(tiny(), tmp_path_factory.mktemp("plain"), quiet=True)


def test_a_callback_sees_one_whole_run_and_changes_nothing(plain, tmp_path):
    watcher = Watcher()
    folder = train(tiny(), tmp_path, quiet=True, callback=watcher)
    assert watcher.calls == [6 * ROLLOUT, *["rollout"] * 6, "end"]
    assert watcher.n_calls == 6 * OPTIONS["n_steps"]
    assert float(rows_of(folder)[-1]["mine/episodes"]) == watcher.episodes > 0
    assert same_weights(folder.last_weights, plain.last_weights)


def test_a_callback_ends_a_run_that_can_then_go_on_exactly(plain, tmp_path):
    folder = train(tiny(), tmp_path, quiet=True, callback=[Watcher(stop_at=ROLLOUT + 8)])
    assert PPO.load(folder.model).num_timesteps == folder.read_curve()[-1][0] == ROLLOUT
    with pytest.raises(SettingError, match="began with the callback Watcher"):
        resume(folder)
    watcher = Watcher()
    assert same_weights(
        resume(folder, quiet=True, callback=watcher).last_weights, plain.last_weights
    )
    assert watcher.n_calls == 6 * OPTIONS["n_steps"]


@pytest.mark.parametrize(
    ("algorithm", "evaluator"),
    [("ppo", EvalCallback), ("recurrent", EvalCallback), ("maskable", MaskableEvalCallback)],
)
def test_sb3s_own_callbacks_work(algorithm, evaluator, tmp_path):
    envs = make_vec_env(DEFAULT_ID, 2, seed=0, **SETTINGS)
    callbacks = [evaluator(envs, eval_freq=20, verbose=0), CheckpointCallback(48, tmp_path)]
    folder = train(tiny(algorithm=algorithm), tmp_path, quiet=True, callback=callbacks)
    evaluated = [int(row["steps"]) for row in rows_of(folder) if row["eval/mean_ep_length"]]
    assert evaluated == [80, 160, 240, 320]
    assert len(evaluate(tmp_path / "rl_model_192_steps.zip", seeds=[0]).rows) == 1


def test_a_callback_that_would_play_without_the_masks_is_refused(tmp_path):
    callback = EvalCallback(make_vec_env("Ninja/Depths-v0"))
    with pytest.raises(SettingError, match="use sb3-contrib's MaskableEvalCallback"):
        train(tiny(env="Ninja/Depths-v0"), tmp_path, callback=callback)


@pytest.mark.parametrize("algorithm", ["ppo", "recurrent"])
def test_a_users_network_trains_resumes_and_is_evaluated(algorithm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, own = (
        tiny(algorithm=algorithm),
        {"features_extractor": partial(Convolution, channels=3)},
    )
    whole = train(config, tmp_path / "whole", quiet=True, **own)
    folder = stopped(config, tmp_path / "again", 2, **own)
    assert len(evaluate(folder.model, seeds=[0], trust=True).rows) == 1
    with pytest.raises(SettingError, match=r"began with Convolution\(channels=3\), and is now"):
        resume(folder, features_extractor=Convolution)
    assert same_weights(resume(folder, quiet=True, trust=True).last_weights, whole.last_weights)
    assert (
        Weights.load(whole.last_weights).tensors["features_extractor.layers.1.running_mean"].any()
    )
    weights, model = evaluate([whole, whole.model], seeds=[0], trust=True).rows
    assert weights.actions == model.actions

    env = gym.make(DEFAULT_ID, **SETTINGS)
    with pytest.raises(SettingError, match=r"Convolution.*not in the working folder.*--trust"):
        load(whole, env)
    assert load(whole, env, trust=True).predict(env.reset(seed=0)[0])[0] in env.action_space


def test_a_wrapper_that_changes_nothing_gives_nearly_the_same_run(plain, tmp_path):
    wrapped = train(tiny(), tmp_path, quiet=True, wrappers=[gym.Wrapper])
    ours, theirs = (Weights.load(run.last_weights) for run in (plain, wrapped))
    assert ours.record.network == theirs.record.network
    assert ours.record.settings == theirs.record.settings
    for name, tensor in ours.tensors.items():
        assert theirs.tensors[name] == pytest.approx(tensor, abs=1e-3)


def test_wrappers_change_rewards_and_observations_and_survive_a_resume(tmp_path):
    stack = partial(FrameStackObservation, stack_size=2)
    own = {"wrappers": [lambda env: TransformReward(env, lambda _: 1.0), stack]}
    config = tiny({"obs_mode": "flat"})
    whole = train(config, tmp_path / "whole", quiet=True, **own)
    assert float(rows_of(whole)[-1]["train_return"]) < 1 < float(rows_of(whole)[-1]["train_length"])
    again = resume(stopped(config, tmp_path / "again", 2, **own), quiet=True, **own)
    assert same_weights(again.last_weights, whole.last_weights)
    env = stack(gym.make(DEFAULT_ID, **config.settings))
    assert load(whole.model, env).predict(env.reset(seed=0)[0])[0] in env.action_space


def test_a_wrapper_that_cannot_be_saved_resumes_from_the_weights(tmp_path, capsys):
    def with_lock(env):
        env.lock = threading.Lock()
        return env

    resume(stopped(tiny(), tmp_path, 2, wrappers=[with_lock]), wrappers=[with_lock])
    assert "its envs could not be saved" in capsys.readouterr().out


@pytest.fixture
def registered(monkeypatch):
    def register(entry_point, **options):
        spec = gym.envs.registration.EnvSpec("Theirs/Paid-v0", entry_point, **options)
        monkeypatch.setitem(gym.registry, spec.id, spec)
        return spec.id

    return register


def test_an_id_from_gym_register_trains_with_its_wrappers(registered, tmp_path):
    env_id = registered(lambda **kw: TransformReward(gym.make("Ninja/Tiny-v0", **kw), np.ones_like))
    assert main(["train", "--env", env_id, "--out", str(tmp_path), *flags()]) == 0
    folder = resume(tmp_path, quiet=True, steps=7 * ROLLOUT)
    (wrapping,) = folder.read_own_code().wrappers
    assert wrapping.call.short_name == "TransformReward"
    assert evaluate(folder, seeds=[0], regret=False).summary.env_id == "Ninja/Tiny-v0"


def test_a_registered_id_keeps_its_rewards_and_can_start_from_the_shipped_agent(
    registered, tmp_path
):
    env_id = registered(lambda: gym.make("Ninja/Campaign-v0", rewards={"pickup": 0}))
    config = TrainConfig(env_id, init="pretrained", steps=1, num_envs=2, validation_episodes=1)
    weights = Weights.load(train(config, tmp_path, quiet=True).last_weights)
    assert weights.record.settings["rewards"]["pickup"] == 0


@pytest.mark.parametrize(
    ("inner", "stated", "training", "validating"),
    [
        (None, 400, 400, 400),
        (500, None, 500, 500),
        (-1, None, -1, 200),
        (9, -1, -1, 200),
        (-1, 7, 7, 7),
    ],
)
def test_a_registered_ids_step_limit(registered, inner, stated, training, validating):
    task = EnvFactory.find(registered(lambda: gym.make(DEFAULT_ID, inner)))
    envs = [task.make({"max_episode_steps": stated}, each) for each in (False, True)]
    assert [step_limit_of(env) for env in envs] == [training, validating]


def test_a_reward_that_is_no_number_stops_the_run_before_it_spoils_the_weights(tmp_path):
    wrappers = [lambda env: TransformReward(env, lambda _: np.nan)]
    with pytest.raises(SettingError, match="the gradient is nan: check that the rewards"):
        train(tiny(), tmp_path, quiet=True, wrappers=wrappers)
    assert not (tmp_path / "policy.safetensors").exists()


@pytest.mark.parametrize(
    ("entry_point", "message"),
    [
        (lambda: gym.make(DEFAULT_ID), "Theirs/Paid-v0 does not take size"),
        (lambda **kw: gym.make(DEFAULT_ID, split="test", **kw), "plays the test split"),
    ],
)
def test_an_unfit_id_is_explained(registered, entry_point, message, tmp_path):
    options = {**tiny().to_mapping(), "env": registered(entry_point)}
    with pytest.raises(SettingError, match=message):
        train(TrainConfig.from_mapping(options), tmp_path)


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"callback": Watcher}, "pass an SB3 callback object"),
        ({"wrappers": gym.Wrapper}, "list classes or functions"),
        ({"wrappers": [lambda env: None]}, "must return a Gymnasium env"),
        ({"features_extractor": torch.nn.Flatten()}, "pass its class"),
    ],
)
def test_misuse_is_explained_and_writes_nothing(own, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        train(tiny(), tmp_path / "run", **own)
    assert not (tmp_path / "run").exists()
