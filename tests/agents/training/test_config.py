"""A run's options, from Python and from TOML files."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from gymnasium import registry

from ninja_agents.training import TrainConfig, train
from ninja_agents.trust import Trust
from ninja_env import SettingError, register_game
from ninja_env.cli.train import read_toml
from ninja_env.envs import PRESETS
from ninja_env.games.depths import DepthsGame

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
        ("", "is empty: give a TOML file with a line such as steps"),
        ("# steps = 5", "sets nothing"),
        ("hidden = [256, ", "not valid TOML"),
        ("version = 2\nsteps = 5", "format version 2.*upgrade"),
        ("#" * 200_000, "too large"),
        ("step = 5", "Did you mean 'steps'"),
        ("n_timesteps = 100000", "Did you mean 'steps'"),
        (".".join(["settings"] * 1500) + " = 1", "nests settings more than 8 deep"),
        ("[" + ".".join("a" * 1500) + "]", "nests a more than 8 deep"),
        ("hidden = " + "[" * 100 + "]" * 100, "nests hidden"),
        ("cores = 9\nnum_envs = 8", "cores=9 is more than num_envs=8"),
        ("curriculum.size = 7", "list 1 to 100 values"),
        ("[curriculum]\nsize = [7, 9]\nenemies = [1]", "as many for each further keyword"),
        ("curriculum.sise = [7]", "Did you mean 'size'"),
        ("init = 'nobody'", "nobody' is not a trained agent"),
        ("steps = 1" + "0" * 5000, "not valid TOML"),
        ("hidden = " + "[" * 5000 + "]" * 5000, "not valid TOML"),
        ("batch_size = 64\nnum_envs = 2\nn_steps = 8", "rollout of 16 steps.*batch_size=64"),
        ("env = 'CartPole-v1'", "not built on a game of ninja-env"),
        ("steps = 0", "steps=0"),
        ("steps = 2.5", r"steps=2\.5"),
        ("gamma = nan", "gamma=nan"),
        ("gamma = '0.9'", r"gamma='0\.9'"),
        ("hidden = 64", "hidden=64"),
        ("algorithm = 'dqn'", "ppo, maskable, recurrent"),
        ("env = 'os:Maze-v0'", "Unknown environment"),
        ("settings = 3", "settings=3"),
        ("step = 5\n[settings]\ngamma = 1", r"Did you mean 'steps'[^\]]*$"),
        ("[settings]\nsize = 9\nnetwork = 'window'", "option network, move its line above"),
        ("[settings]\nbatch-size = 64", "option batch-size, move its line above"),
        ("[curriculum]\nsize = [7, 9]\nsteps = 5", "option steps, move its line above"),
        ("[suite.'Ninja/Keys-v0']\nhidden = [8]", "option hidden, move its line above"),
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


def test_a_power_of_ten_is_a_whole_number_in_every_table(tmp_path):
    path = tmp_path / "run.toml"
    path.write_text("[settings]\nenemy_timer_ms = 1e3\n[curriculum]\nsize = [7, 1e1]")
    config = TrainConfig.from_mapping(read_toml(path))
    assert repr(config.tasks()[1][0]) == "{'winnable': True, 'enemy_timer_ms': 1000, 'size': 10}"


def test_a_level_is_found_beside_the_file_whatever_the_working_folder_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("configs").mkdir()
    files = {"configs/room.txt": "@.>", "room.txt": ">.@"}
    for name, text in {**files, "configs/run.toml": "settings.level = 'room.txt'"}.items():
        Path(name).write_text(text)
    assert "@.>" in TrainConfig.from_mapping(read_toml(Path("configs/run.toml"))).settings["level"]


def test_a_choice_may_be_written_in_capitals():
    assert TrainConfig(algorithm="PPO", optimizer="Adam") == TrainConfig(optimizer="adam")


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize("value", [10**5000, nested(5000)], ids=["huge", "deep"])
@pytest.mark.parametrize("option", [each.name for each in fields(TrainConfig)])
def test_an_outlandish_value_is_a_clear_error(option, value):
    with pytest.raises(SettingError):
        TrainConfig(**{option: value})
    for table in ("settings", "curriculum"):
        with pytest.raises(SettingError):
            train(TrainConfig(**{table: {"size": value}}))


def test_one_reward_weight_leaves_the_ids_others_alone():
    usual = TrainConfig("Ninja/Crossing-v0").settings["rewards"]
    assert usual["cost"] < 0
    stated = TrainConfig("Ninja/Crossing-v0", {"rewards": {"win": 3}})
    assert stated.settings["rewards"] == {**usual, "win": 3}


@pytest.mark.parametrize("stated", [{}, {"gamma": 0.985, "settings": {"view": 7}}])
@pytest.mark.parametrize(
    "change", [{"env": "Ninja/Memory-v0"}, {"init": SAMPLE.with_name("run-v1")}, {"num_envs": 2}]
)
def test_replace_gives_what_the_constructor_would(stated, change):
    assert replace(TrainConfig(**stated), **change) == TrainConfig(**stated, **change)
    twice = replace(replace(TrainConfig(**stated), seed=3), **change)
    assert twice == TrainConfig(**stated, **change, seed=3)


def test_a_default_batch_is_no_larger_than_the_rollout_and_is_recorded_so():
    assert TrainConfig(num_envs=2, n_steps=8).to_mapping()["batch_size"] == 16


def test_an_id_has_its_own_defaults_and_what_is_stated_wins():
    usual = TrainConfig(env="Ninja/Depths-v0")
    assert (usual.algorithm, TrainConfig().algorithm) == ("maskable", "ppo")
    stated = TrainConfig("Ninja/Depths-v0", {"rewards": {"kill": 1}}, algorithm="ppo", gamma=0.985)
    assert (stated.algorithm, stated.gamma) == ("ppo", 0.985)
    assert stated.settings["rewards"] == {**usual.settings["rewards"], "kill": 1}
    assert TrainConfig("Ninja/Depths-v0", {"view": 5}).settings == {**usual.settings, "view": 5}


def test_a_recorded_run_gets_no_default_that_came_later():
    config = TrainConfig.from_stored({"env": "Ninja/Depths-v0", "settings": {}}, Trust(SAMPLE))
    assert config.settings != TrainConfig("Ninja/Depths-v0").settings
    for each in (config, config.resumed_with({"steps": 9})):
        assert each.settings == {"rewards": None}
        assert each.optimizer == "adam"


def test_a_users_id_inherits_its_games_defaults_and_can_state_its_own(monkeypatch):
    class Deeper(DepthsGame):
        pass

    for table in (PRESETS, registry):
        monkeypatch.setitem(table, "Mine/Deeper-v0", None)
    register_game("Mine/Deeper-v0", Deeper, training={"gamma": 0.5})
    config = TrainConfig("Mine/Deeper-v0")
    assert (config.gamma, config.algorithm, config.settings) == (0.5, "maskable", {})
    register_game("Mine/Deeper-v0", Deeper, training={"gama": 0.5})
    with pytest.raises(SettingError, match=r"options of Mine/Deeper-v0.*Did you mean 'gamma'"):
        TrainConfig("Mine/Deeper-v0")


def test_threads_say_nothing_of_the_cores():
    assert TrainConfig(threads=1).cores is None
