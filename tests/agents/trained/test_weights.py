"""The weights file, whole and damaged."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from ninja_agents import load
from ninja_agents.evaluation import evaluate
from ninja_agents.trained import pretrained_path
from ninja_agents.trained.weights import MAX_WEIGHTS_BYTES, Weights
from ninja_env import SettingError
from ninja_env.envs.presets import DEFAULT_ID
from tiny_runs import ROLLOUT, SETTINGS, same_weights

RUN = Path(__file__).parents[2] / "samples" / "run-v1"
SAMPLE = RUN / "policy.safetensors"


@pytest.fixture(scope="module")
def env():
    return gym.make(DEFAULT_ID, **SETTINGS)


def rewritten(path, header_changes=(), tensor_changes=()):
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        header = json.loads(file.metadata()["ninja-env"])
    tensors = {**safetensors.numpy.load_file(SAMPLE), **dict(tensor_changes)}
    metadata = {"ninja-env": json.dumps({**header, **dict(header_changes)})}
    safetensors.numpy.save_file(tensors, path, metadata)


def oversized(path):
    with path.open("wb") as file:
        file.truncate(MAX_WEIGHTS_BYTES + 1)


# The .zip names our classes by their modules, which therefore cannot move.
@pytest.mark.parametrize("path", [SAMPLE, RUN / "model.zip"], ids=["weights", "zip"])
def test_version_1_still_gives_the_same_readout(env, path):
    appraisal = load(path, env).appraise(env.reset(seed=0)[0])
    assert appraisal.probabilities == pytest.approx([0.25142, 0.23864, 0.26271, 0.24723], abs=1e-5)
    assert appraisal.value == pytest.approx(-1.01082, abs=1e-5)


def test_version_1_is_written_back_as_the_latest_with_nothing_lost(tmp_path):
    (old := Weights.load(SAMPLE)).save(tmp_path / "again")
    assert Weights.load(tmp_path / "again").record == old.record
    assert same_weights(tmp_path / "again", SAMPLE)


def test_a_run_folder_is_read_through_its_safetensors_alone(tmp_path):
    run = Path(shutil.copytree(RUN, tmp_path / "run"))
    for name in ("model.zip", "checkpoint.ckpt"):
        (run / name).write_bytes(b"not to be opened")
    evaluation = evaluate([run, SAMPLE], seeds=[0], settings={"max_episode_steps": 9})
    assert evaluation.rows[0].actions == evaluation.rows[1].actions
    assert [steps for steps, _ in evaluation.sources[0].curves[""]] == [3 * ROLLOUT, 6 * ROLLOUT]


def test_on_a_stated_id_only_the_observation_follows_the_weights(tmp_path):
    path = tmp_path / "odd.safetensors"
    rewritten(path, {"id": "no_such_module:Maze-v0", "settings": {"size": 9, "level": "a/file"}})
    evaluation = evaluate(path, DEFAULT_ID, seeds=[0], settings={"max_episode_steps": 1})
    settings = evaluation.conditions.make_env(evaluation.sources[0]).unwrapped.settings
    assert (settings["view"], settings["size"], settings["split"]) == (5, 15, "test")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(SAMPLE.read_bytes()[:-1]), "is cut short"),
        (lambda path: path.write_text("weights"), "not a safetensors file"),
        (oversized, "too large"),
        (lambda path: safetensors.numpy.save_file({"a": np.ones(1)}, path), "was not written by"),
        (lambda path: rewritten(path, {"version": 5}), "format version 5.*upgrade"),
        (lambda path: rewritten(path, {"network": {}}), "damaged header"),
        (lambda path: rewritten(path, {"training": 3}), r"damaged header.*`int`.*training"),
        (lambda path: rewritten(path, (), {"value_net.bias": np.ones(2, "f4")}), "should be"),
        (lambda path: rewritten(path, (), {"value_net.bias": np.float32([np.nan])}), "not finite"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(env, tmp_path, write, message):
    write(tmp_path / "bad.safetensors")
    with pytest.raises(SettingError, match=rf"bad\.safetensors.*{message}"):
        load(tmp_path / "bad.safetensors", env)


@given(
    part=st.sampled_from(["algorithm", "obs_mode", "hidden", "layout"]),
    key=st.sampled_from(["actions", "planes", "stats", "view", "height", "width"]),
    value=st.one_of(st.none(), st.integers(), st.text(max_size=3), st.lists(st.integers(17, 99))),
)
def test_any_other_network_in_the_header_is_a_clear_error(tmp_path_factory, part, key, value):
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        network = json.loads(file.metadata()["ninja-env"])["network"]
    changed = {**network, part: {**network["layout"], key: value} if part == "layout" else value}
    path = tmp_path_factory.mktemp("weights") / "odd.safetensors"
    rewritten(path, {"network": changed})
    if changed != network:
        with pytest.raises(SettingError, match=r"odd\.safetensors"):
            evaluate(path, seeds=[0])


def test_a_cut_zip_is_explained(env, tmp_path):
    (tmp_path / "model.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(SettingError, match=r"model\.zip is cut short"):
        load(tmp_path / "model.zip", env)


def test_a_folder_of_runs_points_to_one(env):
    with pytest.raises(SettingError, match=r"name a run in it, such as .*run-v1"):
        load(RUN.parent, env)


def test_a_folder_of_seeds_points_to_them_all(env, tmp_path):
    for seed in range(2):
        (run := tmp_path / f"seed-{seed}").mkdir()
        (run / "policy.safetensors").touch()
    with pytest.raises(SettingError, match=r"all its runs as .*seed-\*, or name a run in it"):
        load(tmp_path, env)


def test_the_shipped_weights_are_small():
    assert pretrained_path(DEFAULT_ID).stat().st_size < 2_000_000
