"""``info_mode="numeric"``: the same keys at every step and reset, and only numbers."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from ninja_agents import make_vec_env
from ninja_env import SettingError
from ninja_env.envs import NinjaEnv
from ninja_env.envs.presets import DEFAULT_ID, Preset
from ninja_env.games.maze import MazeGame
from trajectories import BUSY, IDS, assert_same, batches, busy, guided, rollout

NUMERIC = {"info_mode": "numeric"}


def form_of(info):
    return {key: (type(value), np.shape(value)) for key, value in info.items()}


@pytest.mark.parametrize("env_id", IDS)
def test_it_says_in_numbers_what_the_default_says(env_id):
    env, usual = (gym.make(env_id, **mode, **busy(env_id)) for mode in (NUMERIC, {}))
    first = env.reset(seed=0)[1]
    usual.reset(seed=0)
    assert all(value.dtype.kind in "if" for value in first.values())
    for (ours, _), (theirs, _) in zip(rollout(env, 40), rollout(usual, 40), strict=True):
        info, expected = ours[-1], theirs[-1]
        assert form_of(info) == form_of(first)
        assert info["outcome"] == {None: 0, "won": 1, "died": -1}[expected.pop("outcome", None)]
        for term, total in expected.pop("reward_totals", {}).items():
            assert info[f"reward_total_{term}"] == total
        expected.pop("mission", None)
        assert {key: info[key] for key in expected} == expected


def test_the_mask_is_one_that_the_action_space_samples_from():
    env = gym.make("Ninja/Depths-v0", **NUMERIC)
    _, info = env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(20):
        assert_same(info["action_mask"], env.unwrapped.action_masks().astype(np.int8))
        action = env.action_space.sample(mask=info["action_mask"])
        assert info["action_mask"][action]
        info = env.step(action)[-1]


class Chatty(MazeGame):
    def add_info(self, info):
        info["mood"] = "calm"
        info["charge"] = self.steps and self.steps / 2
        info["place"] = {"at": self.dungeon.player.position, "name": "hall"}
        info["last"] = self.steps or None
        info["late" if self.steps else "early"] = 7
        info["ragged"] = [[1], [2, 3]]


def test_a_games_own_keys_become_floats_or_are_left_out():
    env = NinjaEnv(Preset("Chatty-v0", "", Chatty, 50), level="#@.>", **NUMERIC)
    first, second = env.reset(seed=0)[1], env.step(3)[-1]
    own = first.keys() - gym.make(DEFAULT_ID, **NUMERIC).reset(seed=0)[1].keys()
    assert own == {"charge", "place_at", "last", "early"}
    assert form_of(first) == form_of(second)
    assert [second[key] for key in ("charge", "last", "early")] == [0.5, 1, 0]
    assert (second["place_at"] - first["place_at"]).tolist() == [1, 0]


def test_the_keys_outlast_a_change_of_rules():
    env = NinjaEnv(view=5, **NUMERIC)
    before = env.reset(seed=0)[1]
    env.configure(level_set=["#@.>", "#@..>"])
    infos = [env.reset(seed=seed)[1] for seed in range(2)]
    assert form_of(infos[0]) == form_of(before)
    assert [info["level"] for info in infos] == [0, 1]


@pytest.mark.parametrize(
    ("env_id", "mode", "workers"),
    [
        *((DEFAULT_ID, mode, 1) for mode in AutoresetMode),
        ("Ninja/Depths-v0", AutoresetMode.NEXT_STEP, 1),
        ("Ninja/Mission-v0", AutoresetMode.NEXT_STEP, 1),
        ("Ninja/Crossing-v0", AutoresetMode.SAME_STEP, 2),
    ],
)
def test_the_vector_env_equals_sync(env_id, mode, workers):
    keywords = {**NUMERIC, **busy(env_id)}
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, workers=workers, **keywords)
    sync = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **keywords)
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    for row in guided(sync, 30):
        assert_same(result := native.step(row), sync.step(row))
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))
    native.close()


@pytest.mark.parametrize("workers", [1, 2])
def test_the_env_for_stable_baselines_equals_dummy(workers):
    native = make_vec_env(DEFAULT_ID, 3, 5, workers=workers, **NUMERIC, **BUSY)
    dummy = DummyVecEnv([lambda: Monitor(gym.make(DEFAULT_ID, **NUMERIC, **BUSY))] * 3)
    dummy.seed(5 * 2**20)
    assert_same(native.reset(), dummy.reset())
    for row in guided(dummy, 30):
        assert_same(native.step(row), dummy.step(row))
        assert_same(native.reset_infos, dummy.reset_infos)
    native.close()


def test_a_monitor_logs_its_keys_however_an_episode_ends(tmp_path):
    keys = ("outcome", "reward_total_damage")
    env = Monitor(gym.make(DEFAULT_ID, **NUMERIC, **BUSY), str(tmp_path), info_keywords=keys)
    env.reset(seed=0)
    rollout(env, 300)
    env.close()
    rows = (tmp_path / "monitor.csv").read_text().splitlines()
    assert rows[1] == "r,l,t,outcome,reward_total_damage"
    assert {"-1", "0"} <= {row.split(",")[3] for row in rows[2:]}


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [DEFAULT_ID, "Ninja/Mission-v0"])
def test_gymnasium_converts_it_to_tensors(env_id):
    pytest.importorskip("numpy", "2.1", reason="Gymnasium's wrapper needs NumPy 2.1")
    import torch
    from gymnasium.wrappers import NumpyToTorch, vector

    keywords = {**NUMERIC, **busy(env_id)}
    env = NumpyToTorch(gym.make(env_id, **keywords))
    envs = vector.NumpyToTorch(gym.make_vec(env_id, 2, **keywords))
    infos = [env.reset(seed=0)[1], envs.reset(seed=0)[1]]
    for row in torch.tensor(batches(envs, 100)):
        *_, terminated, truncated, info = env.step(row[0])
        infos += [info, envs.step(row)[-1]]
        if terminated or truncated:
            infos.append(env.reset()[1])
    assert all(torch.is_tensor(value) for info in infos for value in info.values())
    assert any(info["outcome"].any() for info in infos)


def test_it_is_no_part_of_the_settings_that_files_store():
    assert NinjaEnv(**NUMERIC).settings == NinjaEnv().settings


def test_an_unknown_mode_is_refused():
    with pytest.raises(SettingError, match="info_mode='numbers': use one of default, numeric"):
        gym.make(DEFAULT_ID, info_mode="numbers")
