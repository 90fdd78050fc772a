"""Copies and snapshots made in mid-episode have the original's future."""

import gymnasium as gym
import pytest
from gymnasium.vector import AutoresetMode

import homebrew
import ninja_agents
from ninja_env import SettingError
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import DEFAULT_ID, PRESETS
from trajectories import COPIERS, IDS, OBS_MODES, applicable, assert_same, batches, rollout

# Crowded, so that the future hangs on the dice, and short, so that it spans several episodes.
BUSY = {"size": 9, "enemies": 5, "traps": None, "items": None, "max_episode_steps": 25}

each_id = pytest.mark.parametrize("env_id", IDS)
each_copier = pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)


def midway(env_id=DEFAULT_ID, **keywords):
    env = gym.make(env_id, **applicable(env_id, **BUSY) | keywords)
    env.reset(seed=2)
    rollout(env, 9, seed=1)
    return env


@each_id
@each_copier
@pytest.mark.parametrize("obs_mode", OBS_MODES)
def test_a_copy_has_the_same_future(env_id, copier, obs_mode):
    every_term = dict.fromkeys(PRESETS[env_id].game.rewards, 0.1)
    env = midway(env_id, obs_mode=obs_mode, rewards=every_term)
    twin = copier(env)
    future = rollout(env, 80)
    assert_same(rollout(twin, 80), future)


@each_copier
@pytest.mark.parametrize("mode", ["ansi", "rgb_array", "human"])
def test_a_rendered_env_can_be_copied_and_its_copy_renders(copier, mode, monkeypatch):
    monkeypatch.setitem(NinjaEnv.metadata, "render_fps", 10_000)
    with midway(render_mode=mode) as env:
        picture = env.render()
        with copier(env) as twin:
            assert_same(twin.render(), picture)
            assert_same(rollout(twin, 20), rollout(env, 20))


@each_copier
def test_an_env_can_be_copied_before_its_first_reset(copier):
    env = gym.make(DEFAULT_ID, split="test")
    assert_same(copier(env).reset(seed=4), env.reset(seed=4))


@each_copier
def test_the_largest_maze_is_not_too_deep_to_copy(copier):
    env = NinjaEnv(size=255)
    env.reset(seed=0)
    assert_same(copier(env).step(0), env.step(0))


@each_id
@pytest.mark.parametrize("mode", [None, "rgb_array"])
def test_a_snapshot_can_be_restored_again_and_again(env_id, mode):
    env = midway(env_id, render_mode=mode).unwrapped

    def present():
        return env.observe(), env.reward_totals, mode and env.render()

    expected, snapshot = present(), env.snapshot()
    future = rollout(env, 120)
    for _ in range(2):
        env.restore(snapshot)
        assert_same(present(), expected)
        assert_same(rollout(env, 120), future)


@each_id
@each_copier
def test_a_snapshot_travels_to_a_like_env(env_id, copier):
    # The step limit is no part of a snapshot, so each env keeps its own.
    env, other = midway(env_id).unwrapped, gym.make(env_id, max_episode_steps=-1).unwrapped
    other.restore(copier(env.snapshot()))
    assert {**other.settings, "max_episode_steps": 25} == env.settings
    assert_same(rollout(other, 120), rollout(env, 120))


def test_restoring_undoes_an_ending_and_a_change_of_rules():
    env = midway().unwrapped
    snapshot, settings = env.snapshot(), env.settings
    env.configure(size=21)
    env.dungeon.player.die(env.dungeon.player)
    env.restore(snapshot)
    assert not env.game.over
    assert env.settings == settings


def test_an_env_keeps_its_own_split_after_a_restore():
    source, env = midway().unwrapped, midway(split="test").unwrapped
    env.restore(source.snapshot())
    assert env.to_text() == source.to_text()
    assert_same(env.reset(seed=7), midway(split="test").reset(seed=7))


def test_a_snapshot_leaves_the_step_limit_out():
    env = gym.make(DEFAULT_ID, max_episode_steps=2)
    env.reset(seed=0)
    snapshot = env.unwrapped.snapshot()
    assert not env.step(0)[3]
    env.unwrapped.restore(snapshot)
    assert env.step(0)[3]


def test_a_snapshot_keeps_a_game_s_own_attributes(monkeypatch):
    monkeypatch.setitem(PRESETS, homebrew.PRESET.id, homebrew.PRESET)
    env = NinjaEnv(homebrew.PRESET.id)
    env.reset(seed=0)
    env.step(1)
    snapshot = env.snapshot()
    future = rollout(env, 100)
    env.game.afterthought = True
    env.restore(snapshot)
    assert env.game.diary == [1]
    assert not hasattr(env.game, "afterthought")
    assert_same(rollout(env, 100), future)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"view": 5}, "This snapshot has view 5 instead of"),
        ({"enemy_timer_ms": 200}, "This snapshot has actions"),
        ({"preset": homebrew.PRESET.id}, "of a HomebrewGame.*not of MazeGame"),
    ],
)
def test_a_snapshot_of_an_unlike_env_is_refused(keywords, message, monkeypatch):
    monkeypatch.setitem(PRESETS, homebrew.PRESET.id, homebrew.PRESET)
    unlike, env = NinjaEnv(**keywords), midway()
    unlike.reset(seed=0)
    with pytest.raises(SettingError, match=message):
        env.unwrapped.restore(unlike.snapshot())
    assert_same(rollout(env, 20), rollout(midway(), 20))


def test_only_a_snapshot_can_be_restored():
    with pytest.raises(SettingError, match=r"snapshot=None: pass what snapshot\(\) returned"):
        midway().unwrapped.restore(None)


@each_copier
@pytest.mark.parametrize("kind", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP, "sb3"])
def test_a_vector_env_s_copy_has_the_same_future(copier, kind):
    keywords = {**BUSY, "render_mode": "rgb_array"}
    if kind == "sb3":
        env = ninja_agents.make_vec_env(DEFAULT_ID, 3, seed=0, **keywords)
        env.reset()
    else:
        env = gym.make_vec(DEFAULT_ID, 3, autoreset_mode=kind, **keywords)
        env.reset(seed=0)
    # Up to the step limit, so that the copy also inherits the resets that are due.
    for row in batches(env, BUSY["max_episode_steps"], seed=1):
        env.step(row)
    picture = env.render()
    twin = copier(env)
    assert_same(twin.render(), picture)
    future = [env.step(row) for row in batches(env, 60)]
    assert_same([twin.step(row) for row in batches(env, 60)], future)
    assert twin.get_attr("game")[1].steps == env.get_attr("game")[1].steps


def test_a_snapshot_can_be_restored_into_one_env_of_a_batch():
    single, batch = midway().unwrapped, gym.make_vec(DEFAULT_ID, 2)
    batch.reset(seed=0)
    batch.envs[1].restore(single.snapshot())
    obs, reward, *_, info = single.step(3)
    observations, rewards, *_, infos = batch.step([0, 3])
    assert_same({key: column[1] for key, column in observations.items()}, obs)
    assert (rewards[1], infos["seed"].tolist()) == (reward, [0, info["seed"]])
