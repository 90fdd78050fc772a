"""A split and a seed name an episode."""

import gc
import itertools
import random

import gymnasium as gym
import numpy as np
import pytest

from maps import points
from ninja_env.engine.runtime.seeding import MAX_SEED, SPLITS
from ninja_env.envs.env import NinjaEnv
from ninja_env.episodes import Replay
from trajectories import GENERATED_IDS, IDS, MAZE_IDS, actions, assert_same, rollout

each_id = pytest.mark.parametrize("env_id", IDS)


def opening(env, seed):
    env.reset(seed=seed)
    return env.unwrapped.to_text()


def later_seeds(env, seed, count=5):
    env.reset(seed=seed)
    return [env.reset()[1]["seed"] for _ in range(count)]


@each_id
@pytest.mark.parametrize("seed", [0, 42, 2**63 - 1])
def test_a_seed_gives_one_episode_whatever_came_before(env_id, seed):
    fresh, used = gym.make(env_id), gym.make(env_id)
    used.reset(seed=7)
    rollout(used, 50)
    start = fresh.reset(seed=seed)
    assert start[1]["seed"] == seed
    assert_same(used.reset(seed=seed), start)
    assert_same(rollout(used, 100), rollout(fresh, 100))


@pytest.mark.parametrize("env_id", GENERATED_IDS)
def test_each_seed_and_split_has_its_own_level(env_id):
    envs = [gym.make(env_id, split=split) for split in SPLITS]
    seeds = [*range(20), 2**32, 2**53, 2**62]
    assert len({opening(env, seed) for env in envs for seed in seeds}) == len(envs) * len(seeds)
    assert opening(gym.make(env_id), 0) == opening(gym.make(env_id, split="train"), 0)


@each_id
def test_later_seeds_do_not_depend_on_what_was_played(env_id):
    env = gym.make(env_id)
    expected = later_seeds(env, 5)
    env.reset(seed=5)
    for steps, seed in enumerate(expected):
        for action in actions(0, steps, env.action_space.n):
            if not env.unwrapped.game.over:
                env.step(action)
        env.np_random.random()
        assert env.reset()[1]["seed"] == seed


@each_id
def test_later_seeds_are_all_different_and_fit_a_float(env_id):
    env = gym.make(env_id)
    drawn = [seed for first in (0, 1, MAX_SEED) for seed in later_seeds(env, first, 20)]
    assert len(set(drawn)) == len(drawn)
    assert max(drawn) < 2**53


@each_id
@pytest.mark.parametrize("first_seed", [None, 3])
def test_any_episode_can_be_played_again_from_its_info(env_id, first_seed):
    env, again = NinjaEnv(env_id), NinjaEnv(env_id)
    for seed in (first_seed, None, None):
        start = env.reset(seed=seed)
        assert_same(again.reset(seed=start[1]["seed"]), start)
        while not env.game.over and env.game.steps < 40:
            action = env.game.steps // 3 % 4
            assert_same(again.step(action), env.step(action))


@each_id
def test_unseeded_envs_differ_and_leave_the_global_generators_alone(env_id):
    before = random.getstate(), np.random.get_state()
    seeds = [gym.make(env_id).reset()[1]["seed"] for _ in range(3)]
    seeds += gym.make_vec(env_id, 3).reset()[1]["seed"].tolist()
    assert len(set(seeds)) == len(seeds)
    assert max(seeds) < 2**53
    assert_same((random.getstate(), np.random.get_state()), before)


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_no_level_is_in_two_splits(env_id):
    def levels(split):
        # The smallest size has so few levels that seeds alone would not keep the splits apart.
        env = NinjaEnv(env_id, split=split, size=7, enemies=None, traps=None, items=None)
        texts = [opening(env, seed) for seed in range(600)]
        return {(*points(text, "#"), *points(text, "@"), *points(text, ">")) for text in texts}

    found = [levels(split) for split in SPLITS]
    assert max(map(len, found)) < 600
    for ours, theirs in itertools.combinations(found, 2):
        assert not ours & theirs


@each_id
def test_num_levels_keeps_to_the_first_levels_of_the_split(env_id):
    every, few = gym.make(env_id, split="test"), gym.make(env_id, split="test", num_levels=3)
    # Memory's sun or moon comes from the dice, and is no part of its level.
    cues = str.maketrans({"m": "s"} if env_id == "Ninja/Memory-v0" else {})
    first = [opening(every, seed).translate(cues) for seed in range(3)]
    for seed in (*range(7), MAX_SEED, *[None] * 10):
        assert opening(few, seed).translate(cues) == first[few.unwrapped.game.seed % 3]


@each_id
def test_on_one_level_the_dice_still_follow_the_whole_seed(env_id):
    def rolls(seed, **keywords):
        env = NinjaEnv(env_id, **keywords)
        env.reset(seed=seed)
        return [env.dungeon.dice.below(1000) for _ in range(5)]

    assert rolls(8, num_levels=1) == rolls(8) != rolls(0, num_levels=1)


@pytest.mark.parametrize("seed", [2**63, 2**63 + 5, 2**64 - 1])
@pytest.mark.parametrize("keywords", [{}, {"level_set": ["@.>", "@..>", "@g.>"]}])
def test_a_seed_of_64_bits_names_an_episode_that_can_be_played_again(seed, keywords):
    env = gym.make("Ninja/Maze-v0", **keywords)
    first = env.reset(seed=seed), env.step(3), env.reset()
    smaller = first[0][1]["seed"]
    assert 2**32 < smaller < 2**63
    assert_same((env.reset(seed=smaller), env.step(3), env.reset()), first)
    replay = Replay.record("Ninja/Maze-v0", keywords, seed, [3])
    assert_same(next(replay.transitions())[0], first[0][0])
    for mode in ("vector_entry_point", "sync"):
        envs = gym.make_vec("Ninja/Maze-v0", 1, mode, info_mode="numeric", **keywords)
        assert envs.reset(seed=seed)[1]["seed"].tolist() == [smaller]


def test_the_seeds_of_a_vector_env_wrap_round():
    assert gym.make_vec("Ninja/Maze-v0", 3).reset(seed=2**64 - 1)[1]["seed"][1:].tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Minari leaves its folder to the collector.
def test_minari_can_draw_the_seeds(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gym.make("Ninja/Tiny-v0", info_mode="numeric")
    collector = pytest.importorskip("minari").DataCollector(env, record_infos=True)
    assert len({int(collector.reset()[1]["seed"]) for _ in range(30)}) == 30
    collector.close()
    del collector
    gc.collect()
