"""Every kind of file that version 0.2.0 wrote still opens."""

import csv
import json
import os
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

import ninja_agents
from ninja_agents.evaluation import evaluate
from ninja_agents.trained import Weights
from ninja_agents.training import EnvFactory, RunFolder, resume
from ninja_agents.training.folder import Checkpoint
from ninja_agents.training.learner import Learner
from ninja_env import SettingError
from ninja_env.app.preferences import Preferences
from ninja_env.cli import main
from ninja_env.episodes import Replay
from processes import TESTS

SAMPLES = TESTS / "samples" / "0.2.0"
APPRAISALS = json.loads((SAMPLES / "appraisals.json").read_text())
WITH_WRAPPERS = ("wrappers", "registered")


@pytest.fixture(autouse=True)
def own(tmp_path, monkeypatch):
    """The code of the sample runs, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copy(SAMPLES / "own_parts.py", tmp_path)
    yield __import__("own_parts")
    del sys.modules["own_parts"], gym.registry["Sample/Stacked-v0"]


def copied(name):
    folder = Path(shutil.copytree(SAMPLES / name, Path(name).name))
    for manifest in folder.glob(".written.json"):
        manifest.touch()  # It was written last, which git does not record.
    return folder


@pytest.mark.parametrize("name", APPRAISALS)
def test_an_agent_thinks_as_it_did(name, own):
    then, run = APPRAISALS[name], RunFolder(SAMPLES / "training" / name)
    env = gym.make(then["id"], **then["settings"])
    env = own.Mirror(env) if name == "wrappers" else env
    for file in (run.model, run.last_weights)[: 2 - (name == "own-network")]:
        probabilities, value = ninja_agents.load(file, env).appraise(env.reset(seed=0)[0])
        expected = [*then["probabilities"], then["value"]]
        assert [*probabilities, value] == pytest.approx(expected, abs=1e-5)
    assert PPO.load(run.model).num_timesteps == 384


@pytest.mark.parametrize("name", [*APPRAISALS, "interrupted"])
def test_a_run_resumes_with_the_options_that_it_had_and_is_then_evaluated(name, own):
    folder = RunFolder(copied(f"training/{name}"))
    before, curve = json.loads(folder.config.read_text())["config"], folder.read_curve()
    code = {
        "wrappers": {"wrappers": [own.Mirror]},
        "own-network": {"features_extractor": own.StatsOnly},
    }
    resume(folder, quiet=True, steps=448, cores=1, **code.get(name, {}))
    assert [steps for steps, _ in folder.read_curve()] == [192, 384, 448]
    if name not in ("maskable", "curriculum"):  # Their curves are now of their games' measures.
        assert folder.read_curve()[: len(curve)] == curve
    kept = before.keys() - {"steps", "cores", "batch_size", "settings"}
    assert {key: folder.read_config().to_mapping()[key] for key in kept} == {
        key: before[key] for key in kept
    }
    sample = Weights.load(SAMPLES / "training" / name / "policy.safetensors")
    assert Weights.load(folder.last_weights).record.settings == {
        **EnvFactory.find(sample.record.id).former_defaults,
        **sample.record.settings,
    }
    split = "train" if name == "level-set" else "test"
    assert evaluate(folder, seeds=[0], split=split).summary.max_episode_steps == 12


@pytest.mark.parametrize("name", WITH_WRAPPERS)
@pytest.mark.parametrize("file", ["policy.safetensors", "model.zip"])
def test_a_run_whose_wrappers_were_not_recorded_is_not_played_without_them(name, file):
    with pytest.raises(SettingError, match="did not record"):
        evaluate(SAMPLES / "training" / name / file, seeds=[0])


@pytest.mark.parametrize("run", ["../run-v1", "../run-v1-recurrent", "training/ppo"])
def test_a_run_resumes_with_the_optimiser_of_its_model(run, monkeypatch):
    folder, found = RunFolder(copied(run)), []
    expected = PPO.load(folder.model).policy.optimizer.state_dict()["state"]
    monkeypatch.setattr(Learner, "learn_rollout", lambda x: found.append(x.optimizer_state()))
    resume(folder, quiet=True, steps=448)
    assert found[0].keys() == expected.keys() != set()
    for place, tensors in expected.items():
        assert all(
            np.array_equal(found[0][place][k], torch.as_tensor(x)) for k, x in tensors.items()
        )
    assert Checkpoint.load(folder.checkpoint).steps == 384


def test_a_resumed_run_stays_a_run_of_its_method():
    folder = resume(copied("training/ppo"), quiet=True)
    old, new = map(Weights.load, (SAMPLES / "training/ppo/policy.safetensors", folder.last_weights))
    assert old.record.method == new.record.method


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("evaluation", "beeline pretrained --seeds 0:3 --set enemies=0 --set traps=0 --set size=7"),
        ("sweep", "beeline --seeds 0:2 --sweep size=7,9"),
    ],
)
def test_an_evaluation_resumes_without_playing_and_keeps_every_field(name, arguments, monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.running.play_episode", None)
    assert main(["evaluate", *arguments.split(), "--out", str(copied(name)), "--resume"]) == 0
    for old, new in zip(
        *(rows_of(x / name / "episodes.csv") for x in (SAMPLES, Path())), strict=True
    ):
        assert old.items() <= new.items()
    old, new = (json.loads((x / name / "summary.json").read_text()) for x in (SAMPLES, Path()))
    assert_within(old, new)


def test_an_edited_report_is_not_replaced():
    (out := copied("evaluation")).joinpath("report.html").write_text("mine")
    os.utime(out / "report.html", (2**32, 2**32))
    assert main(["evaluate", "random", "--seeds", "0", "--out", str(out)]) == 2
    assert (out / "report.html").read_text() == "mine"


def assert_within(old, new):
    if isinstance(old, dict):
        for key in old.keys() - {"version", "ninja_env_version", "impossible"}:
            assert_within(old[key], new[key])
    elif isinstance(old, list) and new is None:  # An interval is no longer a point.
        assert old[0] == old[1]
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_within(*pair)
    else:
        assert new == pytest.approx(old)


def test_marks_are_the_same_and_replace_the_earlier_ones():
    Path("class").mkdir()
    shutil.copy(SAMPLES / "training/ppo/policy.safetensors", "class/student_a.safetensors")
    out = copied("marks")
    assert main(["grade", "class", "--seeds", "0", "--set", "level=#@>#", "--out", str(out)]) == 0
    assert_within(rows_of(SAMPLES / "marks" / "marks.csv"), rows_of(out / "marks.csv"))


@pytest.mark.parametrize(
    "path", [SAMPLES / "replay.json", SAMPLES / "save.json", *sorted(SAMPLES.glob("*/replays/*"))]
)
def test_a_replay_verifies(path):
    assert main(["replay", str(path), "--verify"]) == 0
    assert (
        json.loads(Replay.load(path).to_json())["actions"]
        == json.loads(path.read_text())["actions"]
    )


def test_a_solution_is_the_same(capsys):
    assert main(["solve", "--seed", "1", "--json", "--set", "max_episode_steps=-1"]) == 0
    assert_within(
        *map(json.loads, ((SAMPLES / "solution.json").read_text(), capsys.readouterr().out))
    )


def test_the_windows_settings_open():
    Preferences().change(zoom=1)
    shutil.copy(SAMPLES / "settings.json", Preferences()._path)
    opened = Preferences().settings
    assert (opened.zoom, opened.sound, opened.game) == (2, False, "Ninja/Fog-v0")
