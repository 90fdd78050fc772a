"""What every registered id owes to Gymnasium and Stable-Baselines3."""

import itertools
import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env as gymnasium_check
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as sb3_check

import ninja_agents
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import PRESETS
from trajectories import (
    IDS,
    OBS_MODES,
    STOCK_POLICIES,
    applicable,
    assert_same,
    assert_unshared,
    rollout,
)

pytestmark = [pytest.mark.parametrize("env_id", IDS), pytest.mark.filterwarnings("error")]
each_mode = pytest.mark.parametrize("obs_mode", OBS_MODES)


@each_mode
def test_gymnasium_accepts_it(env_id, obs_mode):
    with gym.make(env_id, obs_mode=obs_mode).unwrapped as env:
        # The checker opens every render mode, which does not depend on the observation.
        gymnasium_check(env, skip_render_check=obs_mode != OBS_MODES[0])


@each_mode
def test_stable_baselines_accepts_it(env_id, obs_mode):
    sb3_check(gym.make(env_id, obs_mode=obs_mode), warn=True)


@each_mode
@pytest.mark.parametrize(
    "make",
    [pytest.param(gym.make, marks=pytest.mark.slow), ninja_agents.make_vec_env],
    ids=["single", "native"],
)
def test_stock_ppo_trains_with_no_wrapper(env_id, obs_mode, make):
    env = make(env_id, obs_mode=obs_mode, max_episode_steps=6)
    model = PPO(STOCK_POLICIES[obs_mode], env, n_steps=16, batch_size=16, n_epochs=1, device="cpu")
    before = model.policy.parameters_to_vector()
    model.learn(16)
    after = model.policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert not np.array_equal(before, after)
    assert len(model.ep_info_buffer) == len(model.ep_success_buffer) >= 2


@each_mode
def test_results_are_in_the_spaces_and_of_plain_types(env_id, obs_mode):
    env = gym.make(env_id, obs_mode=obs_mode, max_episode_steps=30)
    env.reset(seed=0)
    for (obs, *rest, info), _ in rollout(env, 100):
        assert obs in env.observation_space
        assert [type(value) for value in rest] in ([], [float, bool, bool])
        assert (type(info["seed"]), type(info["is_success"])) == (int, bool)
        assert json.loads(json.dumps(info)) == info


@each_mode
def test_results_are_fresh(env_id, obs_mode):
    env = gym.make(env_id, obs_mode=obs_mode)
    results = [env.reset(seed=0), env.step(0), env.step(0), env.reset(seed=0)]
    results += [env.unwrapped.observe(), env.unwrapped.action_masks(), env.unwrapped.action_masks()]
    for pair in itertools.combinations(results, 2):
        assert_unshared(*pair)


@pytest.mark.parametrize("form", [np.int64, np.uint8, np.array, torch.tensor])
def test_an_action_may_be_any_kind_of_integer(env_id, form):
    plain, other = (gym.make(env_id, **applicable(env_id, enemies=0)) for _ in range(2))
    assert_same(plain.reset(seed=1), other.reset(seed=np.int64(1), options={}))
    for action in range(plain.action_space.n):
        assert_same(plain.step(action), other.step(form(action)))


def test_there_is_a_mask_and_a_name_for_each_action(env_id):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    masks = env.action_masks()
    assert (masks.dtype, masks.shape) == (np.bool_, (env.action_space.n,))
    assert masks.any()
    assert len(set(env.layout.actions)) == env.action_space.n


def test_the_step_limit_is_registered_and_no_part_of_the_game(env_id):
    assert gym.make(env_id).spec.max_episode_steps == PRESETS[env_id].max_episode_steps
    env = gym.make(env_id, max_episode_steps=1)
    env.reset(seed=0)
    ending = env.step(0)[2:]
    own = env.unwrapped.game.named_scores()
    env.unwrapped.game.add_info(own)
    assert ending == (False, True, {"seed": 0, "is_success": False, **own})
    assert env.unwrapped.step(0)[2:4] == (False, False)


def test_its_spec_and_its_settings_each_make_it_again(env_id):
    env = gym.make(env_id, obs_mode="flat", view=5, split="test", num_levels=9, rewards={"win": 3})
    settings = json.loads(json.dumps(env.unwrapped.settings))
    env.reset(seed=11)
    expected = rollout(env.unwrapped, 50)
    for twin in gym.make(EnvSpec.from_json(env.spec.to_json())), NinjaEnv(env_id, **settings):
        twin.reset(seed=11)
        assert_same(rollout(twin.unwrapped, 50), expected)
