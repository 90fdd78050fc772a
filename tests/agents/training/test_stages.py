"""Starting from trained weights, and curricula."""

import shutil

import numpy as np
import pytest

from ninja_agents.trained import Weights, pretrained_path
from ninja_agents.training import RunFolder, TrainConfig, resume, train
from ninja_agents.training.folder import Checkpoint
from ninja_agents.training.learner import Learner
from ninja_env.cli import main
from ninja_env.envs import DEFAULT_ID
from processes import TESTS
from tiny_runs import ROLLOUT, flags, learner_of, same_weights, stopped, tiny

SMALL = {"steps": 1, "num_envs": 2, "n_steps": 32, "validation_episodes": 1}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return train(tiny(algorithm="maskable"), tmp_path_factory.mktemp("source"), quiet=True)


@pytest.mark.parametrize("file", ["", "policy.safetensors", "model.zip"])
@pytest.mark.parametrize("is_released", [False, True])
def test_a_run_starts_from_an_agents_weights_with_its_network(source, file, is_released, tmp_path):
    agent = TESTS / "samples" / "run-v1" if is_released else source.path
    folder = train(TrainConfig(init=agent / file, learning_rate=0, **SMALL), tmp_path, quiet=True)
    ours, theirs = (Weights.load(run / "policy.safetensors") for run in (folder.path, agent))
    assert ours.record.network == theirs.record.network
    assert same_weights(folder.last_weights, agent / "policy.safetensors")


def test_a_run_learns_on_from_the_shipped_agent(tmp_path):
    folder = train(
        TrainConfig(init="pretrained", learning_rate=1e-4, **SMALL), tmp_path, quiet=True
    )
    ours, theirs = (
        Weights.load(path) for path in (folder.last_weights, pretrained_path(DEFAULT_ID))
    )
    assert all(0 < np.abs(ours.tensors[n] - theirs.tensors[n]).max() < 1e-3 for n in theirs.tensors)


def test_a_resume_does_not_need_the_agent_that_it_started_from(source, tmp_path):
    agent = shutil.copytree(source.path, tmp_path / "agent")
    folder = train(TrainConfig(init=agent, **SMALL), tmp_path / "run", quiet=True)
    shutil.rmtree(agent)
    assert resume(folder, quiet=True, steps=65).read_curve()[-1][0] == 128


def test_a_stage_ends_when_validation_passes_the_threshold(tmp_path, monkeypatch, capsys):
    rates, played = iter([0.4, 0.5, 0.9, 0.2, 0.3, 0.1]), []

    def validate(learner):
        (settings,) = learner.model.env.get_attr("settings", [0])
        played.append((settings["size"], settings["rewards"]["kill"]))
        return [{"win_rate": next(rates)}]

    monkeypatch.setattr(Learner, "validate", validate)
    stages = ["--curriculum", "size=7,9,11", "--curriculum", "rewards.kill=1,0.5,0"]
    options = flags(validate_every=ROLLOUT, curriculum_threshold=0.5)
    assert main(["train", "--out", str(tmp_path), *stages, *options]) == 0
    assert played == [(7, 1), (7, 1), (9, 0.5), (11, 0), (11, 0), (11, 0)]
    printed = capsys.readouterr().out
    assert "Stage 2: size=9, rewards.kill=0.5\n" in printed
    best = Weights.load(RunFolder(tmp_path).best_weights).record
    assert (best.training["steps"], best.settings["size"]) == (5 * ROLLOUT, 11)


def test_the_entropy_bonus_decays_exponentially():
    learner = learner_of(tiny(steps=3 * ROLLOUT, ent_coef=0.8, ent_decay=1 / 8))
    weights = [learner.learn_rollout() and learner.model.ent_coef for _ in range(3)]
    assert weights == pytest.approx([0.8, 0.4, 0.2])


CURRICULUM = {"curriculum": {"max_episode_steps": [2, 3, 4]}, "curriculum_threshold": 0}


@pytest.mark.parametrize("after", [2, 3])
def test_a_curriculum_survives_a_resume(after, tmp_path):
    config = tiny(validate_every=2 * ROLLOUT, **CURRICULUM)
    whole = train(config, tmp_path / "whole", quiet=True)
    again = resume(stopped(config, tmp_path / "again", after), quiet=True)
    assert same_weights(again.last_weights, whole.last_weights)
    assert [row["stage"] for row in Checkpoint.load(again.checkpoint).rows] == [1, 2, 3]


def test_a_resume_from_the_weights_alone_keeps_the_stage(tmp_path, monkeypatch):
    folder = stopped(tiny(**CURRICULUM), tmp_path, 4)
    monkeypatch.setattr("ninja_agents.training.trainer.versions", lambda: {"torch": "99"})
    rows = Checkpoint.load(resume(folder, quiet=True).checkpoint).rows
    assert [(row["stage"], row["train_length"]) for row in rows] == [(1, 2), (2, 3)]


def test_a_finished_run_keeps_its_last_stage_under_other_versions(tmp_path, monkeypatch):
    folder = train(tiny(**CURRICULUM), tmp_path, quiet=True)
    monkeypatch.setattr("ninja_agents.training.trainer.versions", lambda: {"torch": "99"})
    assert (
        Weights.load(resume(folder, quiet=True).last_weights).record.settings["max_episode_steps"]
        == 3
    )


def test_a_flag_overrides_the_curriculum_of_a_file(tmp_path):
    (tmp_path / "run.toml").write_text("[curriculum]\nrewards.kill = [1, 0]")
    both = ["--config", str(tmp_path / "run.toml"), "--curriculum", "rewards.kill=5,4"]
    assert main(["train", "--out", str(tmp_path), *both, *flags(steps=1, seed="07")]) == 0
    config = RunFolder(tmp_path).read_config()
    assert (config.curriculum, config.seed) == ({"rewards.kill": [5, 4]}, 7)
