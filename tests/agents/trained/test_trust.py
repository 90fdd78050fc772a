"""Opening a file runs no code, unless the user trusts it."""

import base64
import json
import os
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

from ninja_agents import load, make_vec_env
from ninja_agents.evaluation import evaluate
from ninja_agents.trained import Call, OwnCode, Weights, Wrapping
from ninja_agents.training import resume, train
from ninja_agents.training.folder import Checkpoint
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs import DEFAULT_ID
from processes import TESTS
from tiny_runs import stopped, tiny

FLAT = {"obs_mode": "flat", "view": 3}


class Marker:
    """Unpickling it makes a folder, which shows that its code ran."""

    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def env():
    return gym.make(DEFAULT_ID, **FLAT)


def with_marker(source, key):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile("marked.zip", "w") as new:
        data = json.loads(old.read("data"))
        data[key] = {":serialized:": base64.b64encode(pickle.dumps(Marker())).decode()}
        for name in old.namelist():
            new.writestr(name, json.dumps(data) if name == "data" else old.read(name))
    return "marked.zip"


@pytest.mark.parametrize("kind", [PPO, A2C, DQN, QRDQN, TRPO, MaskablePPO, RecurrentPPO])
def test_a_model_of_the_usual_policies_needs_no_trust(kind, env):
    options = {"policy_kwargs": {"activation_fn": torch.nn.ELU, "net_arch": [8]}, "seed": 0}
    policy = "MlpLstmPolicy" if kind is RecurrentPPO else "MlpPolicy"
    small = {"buffer_size": 9} if kind in (DQN, QRDQN) else {}
    model = kind(policy, env, learning_rate=lambda left: left / 100, **options, **small)
    model.save("model.zip")
    agent, seen = load(with_marker("model.zip", "lr_schedule"), env), []
    for seed in range(10):
        obs, _ = env.reset(seed=seed)
        seen.append([each.predict(obs, deterministic=True)[0] for each in (agent, model)])
    assert all(ours == theirs for ours, theirs in seen)
    assert not Path("ran").exists()


@pytest.mark.parametrize("key", ["policy_class", "policy_kwargs", "observation_space"])
@pytest.mark.parametrize("command", ["evaluate", "watch --gif a.gif", "train --steps 1 --init"])
def test_a_model_that_needs_code_is_refused(key, command, env, capsys):
    PPO("MlpPolicy", env).save("model.zip")
    assert main([*command.split(), with_marker("model.zip", key)]) == 2
    assert "--trust" in capsys.readouterr().err
    assert not Path("ran").exists()


def test_a_model_with_code_of_its_own_opens_when_it_is_trusted(env):
    class Own(FlattenExtractor):
        pass

    PPO("MlpPolicy", env, policy_kwargs={"features_extractor_class": Own}).save("model.zip")
    with pytest.raises(SettingError, match=r"--trust \(trust=True\)"):
        evaluate("model.zip", seeds=[0])
    assert main(["evaluate", "model.zip", "--seeds", "0", "--trust"]) == 0


def test_the_tensors_of_a_model_run_no_code(env):
    PPO("MlpPolicy", env).save("model.zip")
    torch.save(Marker(), "policy.pth")
    with zipfile.ZipFile("model.zip") as old, zipfile.ZipFile("marked.zip", "w") as new:
        new.writestr("data", old.read("data"))
        new.write("policy.pth")
    with pytest.raises(SettingError, match=r"marked\.zip"):
        load("marked.zip", env)
    assert not Path("ran").exists()


def test_statistics_run_no_code(env):
    PPO("MlpPolicy", VecNormalize(make_vec_env(**FLAT)), n_steps=64).learn(1).save("model.zip")
    Path("stats.pkl").write_bytes(pickle.dumps(Marker()))
    with pytest.raises(SettingError, match="--trust"):
        load("model.zip:stats.pkl", env)
    assert not Path("ran").exists()


def test_a_checkpoint_runs_no_code():
    folder = stopped(tiny(), Path("run"), 1)
    checkpoint = Checkpoint.load(folder.checkpoint)
    replace(checkpoint, states=[pickle.dumps(Marker())]).save(folder.checkpoint)
    with pytest.raises(SettingError, match=r"checkpoint\.ckpt needs the code.*--trust"):
        resume(folder)
    assert not Path("ran").exists()


def rewritten(**changes):
    weights = Weights.load(TESTS / "samples" / "run-v1" / "policy.safetensors")
    Path("download").mkdir()
    Path("download/helper.py").write_text("import os\nos.mkdir('ran')\nclass Wrapper: pass\n")
    Path("mine.py").write_text("from os import mkdir\n")
    Weights(replace(weights.record, **changes), weights.tensors).save("download/a.safetensors")
    return "download/a.safetensors"


@pytest.mark.parametrize("name", ["os:mkdir", "mine:mkdir", "download.helper:Wrapper"])
def test_a_record_cannot_name_code_that_is_not_the_users(name):
    path = rewritten(own_code=OwnCode([Wrapping(Call(name, ["ran"]))]))
    with pytest.raises(SettingError, match=name):
        evaluate(path, seeds=[0])
    with pytest.raises(SettingError, match=name):
        train(tiny(init=path), "run")
    assert not Path("ran").exists()


def test_a_record_cannot_have_a_module_imported_for_its_id():
    with pytest.raises(SettingError, match="--trust"):
        evaluate(rewritten(id="download.helper:Mine/Game-v0"), seeds=[0])
    assert not Path("ran").exists()


def test_a_file_that_came_with_code_is_known_however_its_path_is_spelt():
    path = rewritten(own_code=OwnCode([Wrapping(Call("download.helper:Wrapper"))]))
    with pytest.raises(SettingError, match="--trust"):
        evaluate(Path("..", Path.cwd().name, path), seeds=[0])
    assert not Path("ran").exists()


def test_a_runs_configuration_cannot_have_a_module_imported():
    rewritten()
    document = {"version": 1, "config": {"env": "download.helper:CartPole-v1"}}
    Path("download/config.json").write_text(json.dumps(document))
    with pytest.raises(SettingError, match="--trust"):
        resume("download")
    assert not Path("ran").exists()
