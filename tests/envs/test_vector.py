"""The native Gymnasium vector env against `SyncVectorEnv`."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import homebrew
from combinations import crossed
from ninja_env.envs.presets import DEFAULT_ID, PRESETS
from ninja_env.envs.vector import NinjaVectorEnv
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

each_autoreset = pytest.mark.parametrize("mode", AutoresetMode)


def pair(env_id=DEFAULT_ID, mode=AutoresetMode.NEXT_STEP, **keywords):
    native = gym.make_vec(env_id, COUNT, autoreset_mode=mode, **keywords)
    sync = gym.make_vec(env_id, COUNT, "sync", {"autoreset_mode": mode}, **keywords)
    return native, sync


def play_both(native, sync, steps):
    """Hold the two to each other, and return how episodes ended as (won, terminated, truncated)."""
    endings = set()
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    for row in guided(sync, steps):
        result = native.step(row)
        assert_same(result, sync.step(row))
        _, _, terminated, truncated, infos = result
        won = infos.get("final_info", infos)["is_success"]
        endings.update(zip(won.tolist(), terminated.tolist(), truncated.tolist(), strict=True))
        ended = terminated | truncated
        if native.autoreset_mode is AutoresetMode.DISABLED and ended.any():
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))
    return endings


@pytest.mark.parametrize(("env_id", "obs_mode", "mode"), crossed(IDS, OBS_MODES, [*AutoresetMode]))
def test_it_equals_sync_step_for_step(env_id, obs_mode, mode):
    native, sync = pair(env_id, mode, obs_mode=obs_mode, **busy(env_id))
    assert type(native) is NinjaVectorEnv
    for name in ("observation_space", "action_space", "metadata", "num_envs"):
        assert getattr(native, name) == getattr(sync, name)
    assert native.single_observation_space == sync.single_observation_space
    endings = play_both(native, sync, 150)
    assert (False, False, True) in endings
    if env_id in MAZE_IDS:
        assert {(True, True, False), (False, True, False)} <= endings


@each_autoreset
def test_it_equals_sync_across_a_change_of_level(mode):
    keywords = {"size": 7, "levels": 2, "view": "full", "max_episode_steps": 40}
    assert (True, True, False) in play_both(*pair("Ninja/Campaign-v0", mode, **keywords), 100)


@each_autoreset
def test_an_episode_can_end_on_its_last_allowed_step(mode):
    keywords = {**BUSY, "max_episode_steps": 9, "view": "full", "split": "test", "num_levels": 50}
    assert (True, True, True) in play_both(*pair(mode=mode, **keywords), 200)


@each_autoreset
def test_a_game_of_a_user_s_own_runs_in_the_batch(mode, monkeypatch):
    env_id = homebrew.PRESET.id
    monkeypatch.setitem(PRESETS, env_id, homebrew.PRESET)
    native, sync = pair(mode=mode, preset=env_id, **BUSY)
    assert (True, True, False) in play_both(native, sync, 100)
    diaries = [[game.diary for game in env.get_attr("game")] for env in (native, sync)]
    assert diaries[0] == diaries[1]


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_the_registered_step_limit_applies(env_id):
    limit = PRESETS[env_id].max_episode_steps
    env = gym.make_vec(env_id, 1, enemies=0, traps=0)
    env.reset(seed=0)
    assert [env.step([0])[3][0] for _ in range(limit)] == [False] * (limit - 1) + [True]


@pytest.mark.parametrize("limit", [None, -1])
def test_the_step_limit_is_spelled_as_for_one_env(limit):
    native, sync = pair(enemies=0, traps=0, max_episode_steps=limit)
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for _ in range(PRESETS[DEFAULT_ID].max_episode_steps + 1):
        assert_same(native.step([0] * COUNT)[3], sync.step([0] * COUNT)[3])


def test_seeds_can_be_listed_or_left_out_and_resets_can_be_partial():
    native, sync = pair(**BUSY)
    some = np.array([False, True, True, False])
    for seed, mask in [([9, 9, 2, 0], None), (None, None), ([None, 7, None, 1], None), (3, some)]:
        options = [None if mask is None else {"reset_mask": mask} for _ in range(2)]
        assert_same(
            native.reset(seed=seed, options=options[0]), sync.reset(seed=seed, options=options[1])
        )
        # Up to the step limit, so that the next reset meets autoresets that are due.
        for row in batches(sync, BUSY["max_episode_steps"]):
            assert_same(native.step(row), sync.step(row))


@pytest.mark.parametrize("seed", [np.int64(3), (3, 4), range(3, 5), np.array([3, 4])], ids=repr)
def test_seeds_may_come_in_any_form(seed):
    assert gym.make_vec(DEFAULT_ID, 2).reset(seed=seed)[1]["seed"].tolist() == [3, 4]


@pytest.mark.parametrize(
    "form",
    [
        list,
        tuple,
        lambda row: row.astype(np.uint8),
        lambda row: row.astype(">i4"),
        lambda row: np.repeat(row, 2)[::2],
        lambda row: np.broadcast_to(row, row.shape),
    ],
    ids=["list", "tuple", "bytes", "big-endian", "strided", "read-only"],
)
def test_actions_may_come_in_any_form(form):
    native, sync = pair()
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for row in batches(sync, 5):
        assert_same(native.step(form(row)), sync.step(row))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("obs_mode", OBS_MODES)
def test_results_are_fresh_and_the_caller_s_to_change(obs_mode, mode):
    env = gym.make_vec(DEFAULT_ID, 2, obs_mode=obs_mode, autoreset_mode=mode, max_episode_steps=2)
    results = [env.reset(seed=0), *(env.step([0, 1]) for _ in range(4))]
    for both in itertools.combinations(results, 2):
        assert_unshared(*both)
    obs, *columns, infos = results[-1]
    arrays = [*(obs.values() if isinstance(obs, dict) else [obs]), *columns, infos["seed"]]
    assert all(array.flags.writeable and array.flags.c_contiguous for array in arrays)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_it_renders_as_sync_does(mode):
    native, sync = pair(render_mode=mode)
    play_both(native, sync, 3)
    assert_same(native.render(), sync.render())


def test_calls_and_attributes_reach_each_env():
    native, sync = pair()
    play_both(native, sync, 3)
    assert native.call("to_text") == sync.call("to_text")
    assert_same(native.action_masks(), np.array(sync.call("action_masks")))
    native.set_attr("label", list("abcd"))
    assert native.get_attr("label") == tuple("abcd")
    native.set_attr("label", 1)
    assert native.call("label") == (1,) * COUNT
    with pytest.raises(ValueError, match=f"give one for each of {COUNT} envs"):
        native.set_attr("label", [1])


def test_gymnasium_s_wrappers_work_on_it():
    native, sync = map(RecordEpisodeStatistics, pair(**BUSY))
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for row in batches(sync, 40):
        native.step(row)
        sync.step(row)
    assert native.return_queue
    assert (native.return_queue, native.length_queue) == (sync.return_queue, sync.length_queue)


def test_its_spec_makes_it_again():
    env = gym.make_vec(DEFAULT_ID, 2, autoreset_mode="SameStep", **BUSY)
    again = gym.make_vec(env.spec)
    assert_same(again.reset(seed=0), env.reset(seed=0))
    for row in batches(env, 20):
        assert_same(again.step(row), env.step(row))


def test_a_finished_dungeon_can_still_be_read():
    env = gym.make_vec(DEFAULT_ID, 1, autoreset_mode="SameStep", max_episode_steps=1)
    single = gym.make(DEFAULT_ID).unwrapped
    env.reset(seed=0)
    single.reset(seed=0)
    (finished,) = env.get_attr("dungeon")
    env.step([0])
    single.step(0)
    assert finished is not env.envs[0].dungeon
    assert finished.to_text() == single.to_text()
    assert finished.player.position == single.dungeon.player.position
