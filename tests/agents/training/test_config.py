"""A run's options, from Python and from TOML files."""

from pathlib import Path

import numpy as np
import pytest

from ninja_agents.training import TrainConfig
from ninja_agents.training.config_file import read_toml
from ninja_env import SettingError

SAMPLE = Path(__file__).parents[2] / "samples" / "config-v1.toml"
EXPECTED = TrainConfig(
    steps=2_000_000,
    learning_rate=5e-4,
    hidden=(256, 128),
    settings={"size": 21, "enemy_timer_ms": None, "rewards": {"kill": 0.1}},
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "run.toml"
    path.write_text(SAMPLE.read_text().rstrip(), encoding, newline=newline)
    assert TrainConfig.from_mapping(read_toml(path)) == EXPECTED


def test_keys_may_be_spelt_as_flags_and_steps_as_a_power_of_ten(tmp_path):
    path = tmp_path / "run.toml"
    path.write_text("batch-size = 512\nsteps = 2e6")
    assert TrainConfig.from_mapping(read_toml(path)) == TrainConfig(batch_size=512, steps=2 * 10**6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("# steps = 5", "sets nothing"),
        ("hidden = [256, ", "not valid TOML"),
        ("version = 2\nsteps = 5", "format version 2.*upgrade"),
        ("#" * 200_000, "too large"),
        ("step = 5", "Did you mean 'steps'"),
        ("steps = 0", "steps=0"),
        ("steps = 2.5", r"steps=2\.5"),
        ("gamma = nan", "gamma=nan"),
        ("gamma = '0.9'", r"gamma='0\.9'"),
        ("hidden = 64", "hidden=64"),
        ("algorithm = 'dqn'", "ppo, maskable, recurrent"),
        ("env = 'os:Maze-v0'", "Unknown environment"),
        ("settings = 3", "settings=3"),
        ("[settings]\nsplit = 'test'", "training uses the train split"),
        ("[settings]\nsize = 2020-01-01", "only numbers, text and tables"),
        ("num_envs = 65536\nn_steps = 65536", "make a rollout of"),
        ("batch_size = 64\nbatch-size = 32", "batch_size twice"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    path = tmp_path / "run.toml"
    path.write_text(text)
    with pytest.raises(SettingError, match=rf"run\.toml.*{message}"):
        read_toml(path)


def test_numpy_numbers_become_plain_ones():
    config = TrainConfig(steps=np.int64(9), settings={"size": np.int32(9)})
    assert (type(config.steps), type(config.settings["size"])) == (int, int)
