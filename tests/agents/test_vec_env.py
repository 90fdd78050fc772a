"""The native Stable-Baselines3 vector env against a `DummyVecEnv` of monitored envs."""

import itertools
import time

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from combinations import crossed
from ninja_agents import load, make_vec_env
from ninja_env.envs.presets import DEFAULT_ID, PRESETS
from trajectories import (
    BUSY,
    IDS,
    MAZE_IDS,
    OBS_MODES,
    assert_same,
    assert_unshared,
    batches,
    busy,
    guided,
)

COUNT = 4


def pair(env_id=DEFAULT_ID, **keywords):
    dummy = DummyVecEnv([lambda: Monitor(gym.make(env_id, **keywords))] * COUNT)
    dummy.seed(5 * 2**20)
    return make_vec_env(env_id, COUNT, seed=5, **keywords), dummy


def play_both(native, dummy, steps):
    """Hold the two to each other, and return how episodes ended as (outcome, timeout, length)."""
    endings = set()
    assert_same(native.reset(), dummy.reset())
    for row in guided(dummy, steps):
        expected = dummy.step(row)
        for info in itertools.compress(expected[3], expected[2]):
            endings.add((info.get("outcome"), info["TimeLimit.truncated"], info["episode"]["l"]))
        assert_same(native.step(row), expected)
        assert_same(native.unwrapped.reset_infos, dummy.unwrapped.reset_infos)
    return endings


@pytest.mark.parametrize(("env_id", "obs_mode"), crossed(IDS, OBS_MODES))
def test_it_equals_dummy_step_for_step(env_id, obs_mode):
    native, dummy = pair(env_id, obs_mode=obs_mode, **busy(env_id))
    assert native.observation_space == dummy.observation_space
    assert native.action_space == dummy.action_space
    endings = {ending[:2] for ending in play_both(native, dummy, 150)}
    assert (None, True) in endings
    if env_id in MAZE_IDS:
        assert endings == {("won", False), ("died", False), (None, True)}


def test_it_equals_dummy_across_a_change_of_level():
    envs = pair("Ninja/Campaign-v0", size=7, levels=2, view="full", max_episode_steps=40)
    assert ("won", False) in {ending[:2] for ending in play_both(*envs, 100)}


def test_a_win_on_the_last_allowed_step_is_no_timeout():
    assert ("won", False, 9) in play_both(*pair(**{**BUSY, "max_episode_steps": 9}), 200)


@pytest.mark.parametrize(
    "wrap", [lambda env: VecFrameStack(env, 2), VecNormalize], ids=["stack", "normalise"]
)
def test_wrappers_work_on_it(wrap):
    assert play_both(*map(wrap, pair(obs_mode="flat", **BUSY)), 30)


def test_an_episode_has_the_seconds_since_the_env_was_made(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 100.0)
    envs = pair(max_episode_steps=1)
    monkeypatch.setattr(time, "time", lambda: 102.5)
    for env in envs:
        env.reset()
        assert env.step([0] * COUNT)[3][0]["episode"]["t"] == 2.5


@pytest.mark.parametrize("is_given_to_ppo", [False, True])
def test_neighbouring_seeds_share_no_levels(is_given_to_ppo):
    def played(seed):
        env = make_vec_env(DEFAULT_ID, 64, seed, max_episode_steps=1)
        if is_given_to_ppo:
            PPO("MultiInputPolicy", env, n_steps=1, seed=seed)
        env.reset()
        return {info["seed"] for _ in range(5) for info in env.step(np.zeros(64, int))[3]}

    assert len(played(0) | played(1)) == 2 * 5 * 64


def test_a_seed_applies_to_one_reset():
    native, dummy = pair()
    seeds = []
    for _ in range(2):
        assert_same(native.reset(), dummy.reset())
        seeds.append([info["seed"] for info in native.reset_infos])
    assert seeds[0] == [5 * 2**20 + slot for slot in range(COUNT)] != seeds[1]
    assert native.seed(np.int32(2**31 - 1)) == [2**31 - 1 + slot for slot in range(COUNT)]
    drawn = native.seed()
    native.set_options()
    native.reset()
    assert [info["seed"] for info in native.reset_infos] == drawn


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_the_registered_step_limit_applies(env_id):
    limit = PRESETS[env_id].max_episode_steps
    env = make_vec_env(f"ninja_env:{env_id}", seed=0, enemies=0, traps=0)
    env.reset()
    assert [env.step([0])[2][0] for _ in range(limit)] == [False] * (limit - 1) + [True]


@pytest.mark.parametrize("obs_mode", OBS_MODES)
def test_results_are_fresh(obs_mode):
    env = make_vec_env(DEFAULT_ID, 2, seed=0, obs_mode=obs_mode, max_episode_steps=2)
    results = [env.reset(), *(env.step(row) for row in batches(env, 4))]
    for both in [*itertools.combinations(results, 2), results[-1][3], results[-1][::3]]:
        assert_unshared(*both)


def test_evaluate_policy_reads_its_episodes_as_a_monitor_s():
    results = [
        evaluate_policy(load("beeline", env), env, 8, return_episode_rewards=True)
        for env in pair(**BUSY)
    ]
    assert results[0] == results[1]


def test_maskable_ppo_finds_the_masks():
    native, dummy = pair()
    play_both(native, dummy, 1)
    assert is_masking_supported(native)
    assert_same(get_action_masks(native), get_action_masks(dummy))


def test_methods_and_attributes_reach_the_chosen_envs():
    native, dummy = pair()
    play_both(native, dummy, 1)
    for indices in (None, 2, [3, 0]):
        texts = [env.env_method("to_text", indices=indices) for env in (native, dummy)]
        assert texts[0] == texts[1]
    native.set_attr("label", "any")
    native.set_attr("label", "second", indices=1)
    assert native.get_attr("label") == ["any", "second", "any", "any"]
    assert not native.has_attr("nonsense")
    assert native.env_is_wrapped(gym.wrappers.RecordVideo) == [False] * COUNT


def test_it_renders_as_dummy_does():
    native, dummy = pair(render_mode="rgb_array")
    play_both(native, dummy, 2)
    assert_same(native.render(), dummy.render())


def test_the_last_infos_alone_are_those_that_episodes_end_with():
    full, spare = (make_vec_env("Ninja/Tiny-v0", 8, seed=0, max_episode_steps=9) for _ in range(2))
    spare.only_last_infos = True
    full.reset(), spare.reset()
    timeouts = set()
    for actions in np.random.default_rng(0).integers(4, size=(40, 8)):
        *_, dones, infos = full.step(actions)
        for done, info, other in zip(dones, infos, spare.step(actions)[3], strict=True):
            assert_same(other, info if done else {})
            timeouts.add(other.get("TimeLimit.truncated"))
    assert timeouts == {None, False, True}
