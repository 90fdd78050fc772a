"""Changing the rules, the reward weights and the step limit between episodes."""

import gymnasium as gym
import numpy as np
import pytest

import ninja_agents
from ninja_env import SettingError
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import DEFAULT_ID
from ninja_env.replays import Replay
from trajectories import assert_same, rollout

HARDER = {"size": 21, "enemies": 9, "traps": 2, "items": 0, "miss_chance": 0.25}


def started(**keywords):
    env = NinjaEnv(**keywords)
    env.reset(seed=1)
    return env


def test_new_rules_wait_for_the_next_reset():
    env, unchanged, harder = started(), started(), started(**HARDER)
    env.configure(**HARDER)
    while not env.game.over and env.game.steps < 60:
        action = env.game.steps // 2 % 4
        assert_same(env.step(action), unchanged.step(action))
    assert_same(env.reset(), harder.reset())
    assert_same(rollout(env, 60), rollout(harder, 60))


def test_changes_add_up_and_may_precede_the_first_reset():
    env = NinjaEnv(enemies=1)
    env.configure(size=np.int64(9))
    env.configure(items=2)
    assert env.settings == NinjaEnv(enemies=1, size=9, items=2).settings
    env.reset(seed=0)
    assert (env.dungeon.width, len(env.dungeon.enemies), len(env.dungeon.loose)) == (9, 1, 2)


def test_new_weights_wait_for_the_next_reset_and_keep_the_others():
    first = {"explore": 0.5, "step": -1}
    env, unchanged = started(rewards=first), started(rewards=first)
    changed = started(rewards={"explore": 0.5, "step": -2, "compass": 3})
    env.configure(rewards={"step": -2})
    env.configure(rewards={"compass": 3})
    env.configure(size=15)
    assert env.settings == changed.settings
    for action in range(4):
        assert_same(env.step(action), unchanged.step(action))
    assert_same(env.reset(), changed.reset())
    assert_same(rollout(env, 60), rollout(changed, 60))


def test_the_settings_after_a_change_record_the_next_episode():
    env = started()
    env.configure(rewards={"step": -1}, size=9)
    env.reset(seed=3)
    total = sum(env.step(action)[1] for action in range(4))
    replay = Replay.record(DEFAULT_ID, env.settings, 3, range(4))
    assert replay.verify().total_reward == pytest.approx(total)
    assert total < -3


def test_a_timer_can_change_its_pace():
    env = started(enemy_timer_ms=300)
    env.configure(enemy_timer_ms=500)
    assert env.dungeon.enemy_turn_ms == 300
    env.reset()
    assert env.dungeon.enemy_turn_ms == 500


@pytest.mark.parametrize(
    ("keywords", "change", "message"),
    [
        ({"view": "full"}, {"size": 9}, r"configure\(size=9\) would change the spaces \(height 9"),
        ({}, {"enemy_timer_ms": 200}, r"would change the spaces \(actions"),
        ({"enemy_timer_ms": 200}, {"enemy_timer_ms": None}, r"would change the spaces \(actions"),
        ({}, {"view": 5}, "Unknown rule 'view'"),
        ({}, {"enemys": 5}, "Did you mean 'enemies'"),
        ({}, {"size": 9, "enemies": 500}, "enemies=500"),
        ({"enemies": 30}, {"size": 7}, "enemies=30.*size=7"),
        ({}, {"size": 9, "rewards": {"kil": 1}}, "Did you mean 'kill'"),
        ({}, {"rewards": {"step": 1, "kill": float("nan")}}, r"rewards\['kill'\]=nan"),
        ({}, {"rewards": 0}, "rewards=0: use a mapping"),
        ({}, {"rewards": {"step": 1}, "size": 2}, "size=2"),
        ({}, {"size": 9, "max_episode_steps": 50}, "max_episode_steps=50: .*gym.make"),
    ],
)
def test_a_refused_change_changes_nothing(keywords, change, message):
    env, untouched = started(**keywords), started(**keywords)
    with pytest.raises(SettingError, match=message):
        env.configure(**change)
    assert env.settings == untouched.settings
    assert_same(env.reset(), untouched.reset())


@pytest.mark.parametrize(
    ("make", "configure"),
    [
        (gym.make_vec, lambda env: env.configure(size=9)),
        (gym.make_vec, lambda env: env.call("configure", size=9)),
        (lambda *args: gym.make_vec(*args, "sync"), lambda env: env.call("configure", size=9)),
        (ninja_agents.make_vec_env, lambda env: env.configure(size=9)),
        (ninja_agents.make_vec_env, lambda env: env.env_method("configure", size=9)),
    ],
    ids=["native", "native call", "sync call", "sb3", "sb3 env_method"],
)
def test_vector_envs_pass_it_on(make, configure):
    env = make(DEFAULT_ID, 3)
    env.reset()
    before = [dungeon.width for dungeon in env.get_attr("dungeon")]
    configure(env)
    assert [dungeon.width for dungeon in env.get_attr("dungeon")] == before != [9] * 3
    env.reset()
    assert [dungeon.width for dungeon in env.get_attr("dungeon")] == [9] * 3


def test_an_autoreset_takes_up_the_new_rules_of_its_own_env():
    env = gym.make_vec(DEFAULT_ID, 2, max_episode_steps=1, size=11)
    env.reset(seed=0)
    env.envs[1].configure(size=9)
    env.step([0, 0])
    env.step([0, 0])
    assert [dungeon.width for dungeon in env.get_attr("dungeon")] == [11, 9]


def test_if_one_env_of_a_batch_refuses_none_changes():
    env = gym.make_vec(DEFAULT_ID, 3)
    env.envs[2].configure(enemies=30)
    before = env.get_attr("settings")
    with pytest.raises(SettingError, match="enemies=30"):
        env.configure(size=7)
    assert env.get_attr("settings") == before


@pytest.fixture(params=[("gym", 1), ("gym", 2), ("sb3", 1), ("sb3", 2)], ids=str)
def envs(request):
    """Three empty mazes with a limit of 4 steps, in which each step pays 1."""
    kind, workers = request.param
    make = ninja_agents.make_vec_env if kind == "sb3" else gym.make_vec
    keywords = {"enemies": 0, "traps": 0, "items": 0, "rewards": {"step": 1, "explore": 0}}
    if kind == "gym":
        keywords["autoreset_mode"] = "SameStep"
    envs = make(DEFAULT_ID, 3, workers=workers, max_episode_steps=4, **keywords)
    envs.reset()
    yield envs
    envs.close()


def play(envs, steps):
    """Each step's reward, which all the envs must share, and the steps that hit the limit."""
    results = [envs.step(np.zeros(3, int)) for _ in range(steps)]
    alike = [set(zip(result[1], result[-2], strict=True)) for result in results]
    rewards, ends = zip(*[only for (only,) in alike], strict=True)
    return list(rewards), [step for step, ended in enumerate(ends, 1) if ended]


@pytest.mark.parametrize(("limit", "ends"), [(1, range(2, 211)), (100, [2, 102, 202]), (-1, [2])])
def test_a_new_step_limit_is_for_the_episodes_that_start_afterwards(envs, limit, ends):
    play(envs, 2)
    envs.configure(max_episode_steps=limit)
    envs.configure(rewards={"step": 2})
    assert play(envs, 210) == ([1] * 2 + [2] * 208, list(ends))


def test_a_step_limit_of_none_is_that_of_the_id(envs):
    envs.configure(max_episode_steps=None)
    assert play(envs, 210)[1] == [4, 204]


def test_a_refused_change_keeps_the_step_limit_and_the_weights(envs):
    with pytest.raises(SettingError, match="max_episode_steps=0"):
        envs.configure(max_episode_steps=0, rewards={"step": 2})
    with pytest.raises(SettingError, match="'stp'"):
        envs.configure(max_episode_steps=2, rewards={"stp": 2})
    assert play(envs, 12) == ([1] * 12, [4, 8, 12])
