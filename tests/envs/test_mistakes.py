"""A mistake is refused at once, by name, and changes nothing."""

import math
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import ninja_agents
from ninja_env import SettingError
from ninja_env.engine.runtime.seeding import MAX_SEED
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import DEFAULT_ID
from ninja_env.games.maze.keywords import MAX_SIZE, MIN_SIZE
from trajectories import IDS, assert_same, batches, rollout

MAKERS = {"make": gym.make, "make_vec": gym.make_vec, "sb3": ninja_agents.make_vec_env}

BAD_VALUES = {
    "obs_mode": ["Grid", "", ["grid"]],
    "view": [8, 1, -3, 9.0, True, "whole", 10**9 + 1],
    "split": ["dev", None, 0],
    "num_levels": [0, -1, 2.5, True, 2**63],
    "size": [MIN_SIZE - 1, MAX_SIZE + 1, -15, 15.0, "15", None, (15, 15), 2**70],
    "enemies": [-1, 225, 1.5, True, "3"],
    "traps": [-1, 225],
    "items": [-1, 225],
    "miss_chance": [-0.1, 1.1, math.nan, "0.5", None, True, 10**400],
    "enemy_timer_ms": [0, -100, 0.5, False, 10**9],
    "rewards": [1.0, [("win", 1.0)], "win"],
}
BAD_SETTINGS = [
    *(
        ({name: value}, re.escape(f"{name}={value!r}"[:40]) + ".*: use ")
        for name, values in BAD_VALUES.items()
        for value in values
    ),
    ({"enemys": 3}, "Unknown keyword 'enemys'. Did you mean 'enemies'"),
    ({"rewards": {"wins": 1}}, "Unknown reward term 'wins'. Did you mean 'win'"),
    ({"rewards": {"win": math.inf}}, r"rewards\['win'\]=inf: use a number"),
    ({"rewards": {"win": None}}, r"rewards\['win'\]=None: use a number"),
    ({"enemies": 40, "traps": 40, "items": 40}, "do not fit in a maze of size=15"),
    ({"obs_mode": "pixels", "view": 3}, "view=3 is too small.*view=5 or more"),
]
BAD_ACTIONS = [-1, 999, 2**70, 1.0, True, None, "1", [1], np.array([1]), np.float32(1)]
if not hasattr(np.True_, "__index__"):  # An older NumPy takes it for 1, with a warning of its own.
    BAD_ACTIONS.append(np.True_)
BAD_SEEDS = [-1, MAX_SEED + 1, 1.5, True, "1"]
BAD_BATCHES = [
    ([0, 0, 4], r"actions\[2\]=4: use a whole number from 0 to 3"),
    (np.array([0, 1, -1]), r"actions\[2\]=-1"),
    (np.array([0, 1, 2**32 + 1]), r"actions\[2\]=4294967297"),
    (np.array([0, 1, 2**64 - 1], np.uint64), r"actions\[2\]=18446744073709551615"),
    ([0, 1, None], r"actions\[2\]=None"),
    (np.array([0.0, 1.0, 2.0]), r"actions\[0\]=0.0"),
    (np.array([True, False, True]), r"actions\[0\]=True"),
    (np.zeros((3, 1), int), r"actions\[0\]=\[0\]"),
    (np.zeros(2, int), "give one for each of 3 envs"),
    (np.zeros(4, int), "give one for each of 3 envs"),
    (np.array(0), "give one for each of 3 envs"),
    (None, "give one for each of 3 envs"),
]


def twins(env_id=DEFAULT_ID):
    envs = gym.make(env_id, max_episode_steps=10), gym.make(env_id, max_episode_steps=10)
    for env in envs:
        env.reset(seed=0)
        env.step(0)
    return envs


def batch_of_three(library, **keywords):
    if library == "sb3":
        env = ninja_agents.make_vec_env(DEFAULT_ID, 3, seed=0, **keywords)
        env.reset()
    else:
        env = gym.make_vec(DEFAULT_ID, 3, **keywords)
        env.reset(seed=0)
    return env


def assert_same_future(env, untouched):
    for row in batches(env, 12):
        assert_same(env.step(row), untouched.step(row))


@pytest.mark.parametrize(("keywords", "message"), BAD_SETTINGS, ids=lambda value: str(value)[:30])
def test_a_bad_setting_is_refused_by_every_maker(keywords, message):
    for make in MAKERS.values():
        with pytest.raises(SettingError, match=message):
            make(DEFAULT_ID, **keywords)


def test_an_unknown_render_mode_or_id_is_refused():
    with pytest.raises(SettingError, match="render_mode='rgb': use one of human, rgb_array, ansi"):
        NinjaEnv(render_mode="rgb")
    with pytest.raises(SettingError, match="Did you mean 'Ninja/Maze-v0'"):
        ninja_agents.make_vec_env("Ninja/Maze")


@pytest.mark.parametrize("maker", ["make_vec", "sb3"])
@pytest.mark.parametrize("count", [0, -2, 2.0, "2", np.array([2, 2]), 10**30])
def test_a_batch_needs_a_size_and_a_step_limit_that_make_sense(maker, count):
    with pytest.raises(SettingError, match=r"num_envs=.*: use a whole number from 1"):
        MAKERS[maker](DEFAULT_ID, count)
    with pytest.raises(SettingError, match=r"max_episode_steps=.*: use a whole number from 1"):
        MAKERS[maker](DEFAULT_ID, 2, max_episode_steps=count)


def test_an_unknown_autoreset_mode_is_refused():
    with pytest.raises(SettingError, match="autoreset_mode='same': use one of NextStep, SameStep"):
        gym.make_vec(DEFAULT_ID, autoreset_mode="same")


def test_the_size_limit_is_well_above_real_use():
    assert MAX_SIZE >= 255
    env = NinjaEnv(size=MAX_SIZE, enemies=1, traps=1, items=1)
    env.reset(seed=0)
    assert env.dungeon.width == MAX_SIZE


@pytest.mark.parametrize("env_id", IDS)
def test_a_bad_action_changes_nothing(env_id):
    env, untouched = twins(env_id)
    for action in [int(env.action_space.n), *BAD_ACTIONS]:
        with pytest.raises(SettingError, match=re.escape(f"action={action!r}: use a whole number")):
            env.step(action)
    assert_same(rollout(env, 25), rollout(untouched, 25))


@pytest.mark.parametrize(
    "arguments", [*({"seed": seed} for seed in BAD_SEEDS), {"options": {"size": 9}}], ids=str
)
def test_a_bad_reset_changes_nothing(arguments):
    env, untouched = (env.unwrapped for env in twins())
    ((name, value),) = arguments.items()
    with pytest.raises(SettingError, match=re.escape(f"{name}={value!r}: ")):
        env.reset(**{"seed": 5, **arguments})
    assert env.np_random.random() == untouched.np_random.random()
    assert_same(rollout(env, 25), rollout(untouched, 25))
    assert_same(env.reset(), untouched.reset())


@pytest.mark.parametrize("name", ["step", "observe", "render", "to_text", "snapshot", "dungeon"])
def test_there_is_no_game_before_a_reset(name):
    env = NinjaEnv(render_mode="ansi")
    with pytest.raises(ResetNeeded, match=rf"call reset\(\) before using {name}"):
        getattr(env, name)(*[0] * (name == "step"))
    assert_same(env.reset(seed=0), NinjaEnv().reset(seed=0))


@pytest.mark.parametrize(
    ("outcome", "rules"),
    [("won", {"enemies": 0, "traps": 0}), ("died", {"enemies": 40, "miss_chance": 0})],
)
def test_there_is_no_step_after_the_end(outcome, rules):
    env = NinjaEnv(**rules)
    obs, info = env.reset(seed=0)
    agent = ninja_agents.load("beeline", env)
    while "outcome" not in info:
        obs, _, terminated, _, info = env.step(agent.predict(obs)[0])
    assert (terminated, info["outcome"], info["is_success"]) == (True, outcome, outcome == "won")
    with pytest.raises(ResetNeeded, match=r"The game has ended: call reset\(\)"):
        env.step(0)
    assert_same((env.observe(), env.reward_totals), (obs, info["reward_totals"]))


@pytest.mark.parametrize("library", ["gymnasium", "sb3"])
@pytest.mark.parametrize("steps_before", [1, 5], ids=["midway", "at the step limit"])
def test_one_bad_action_holds_back_the_whole_batch(library, steps_before):
    env, untouched = (batch_of_three(library, max_episode_steps=5) for _ in range(2))
    for row in batches(env, steps_before):
        env.step(row)
        untouched.step(row)
    for actions, message in BAD_BATCHES:
        with pytest.raises(SettingError, match=message):
            env.step(actions)
    assert_same_future(env, untouched)


@pytest.mark.parametrize("maker", ["make_vec", "sb3"])
def test_a_batch_cannot_step_before_a_reset(maker):
    with pytest.raises(ResetNeeded, match=r"call reset\(\) before step\(\)"):
        MAKERS[maker](DEFAULT_ID, 2).step(np.zeros(2, int))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"seed": seed}, f"seed={seed!r}: use") for seed in BAD_SEEDS),
        ({"seed": [1, 2, -3]}, "seed=-3: use"),
        ({"seed": [1, 2]}, "give one for each of 3 envs"),
        ({"options": {"size": 9}}, "takes no options"),
        ({"options": "hard"}, "takes no options"),
        ({"options": {"reset_mask": np.ones(2, bool)}}, "give 3 booleans"),
        ({"options": {"reset_mask": np.arange(3)}}, "give 3 booleans"),
        ({"options": {"reset_mask": [True, [True], True]}}, "give 3 booleans"),
    ],
    ids=str,
)
def test_a_bad_reset_changes_nothing_in_a_batch(arguments, message):
    env = batch_of_three("gymnasium")
    with pytest.raises(SettingError, match=message):
        env.reset(**arguments)
    assert_same_future(env, batch_of_three("gymnasium"))


def test_a_batch_must_be_reset_whole_at_first():
    with pytest.raises(ResetNeeded, match="Reset all the envs once"):
        gym.make_vec(DEFAULT_ID, 2).reset(options={"reset_mask": np.array([True, False])})


def test_without_autoreset_an_ended_env_holds_back_the_batch():
    env = batch_of_three("gymnasium", autoreset_mode="Disabled", max_episode_steps=1)
    env.step([0, 0, 0])
    env.reset(options={"reset_mask": np.array([True, False, True])})
    with pytest.raises(ResetNeeded, match=r"Envs \[1\] have ended"):
        env.step([0, 0, 0])
    assert [game.steps for game in env.get_attr("game")] == [0, 1, 0]


@pytest.mark.parametrize("seed", BAD_SEEDS)
def test_a_bad_sb3_seed_is_refused_when_it_is_given(seed):
    with pytest.raises(SettingError, match=r"seed=.*: use a whole number"):
        ninja_agents.make_vec_env(DEFAULT_ID, 3, seed=seed)
    env = batch_of_three("sb3")
    with pytest.raises(SettingError, match=r"seed=.*: use a whole number"):
        env.seed(seed)
    assert_same(env.reset(), batch_of_three("sb3").reset())


@pytest.mark.parametrize("options", [{"size": 9}, [{}, {}, {"size": 9}]], ids=str)
def test_sb3_options_are_refused_when_they_are_given(options):
    env = batch_of_three("sb3")
    with pytest.raises(SettingError, match="takes no options"):
        env.set_options(options)
    assert_same(env.reset(), batch_of_three("sb3").reset())
