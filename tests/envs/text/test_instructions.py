"""`instructions()` are made from the game's own figures and docstrings."""

import gymnasium as gym
import pytest

from homebrew import PRESET
from ninja_env.envs import DEFAULT_ID, NinjaEnv
from trajectories import IDS, assert_same, rollout


def instructions(env_id=DEFAULT_ID, **keywords):
    return gym.make(env_id, **keywords).unwrapped.instructions()


@pytest.mark.parametrize("env_id", IDS)
def test_every_piece_is_explained(env_id):
    env = NinjaEnv(env_id)
    lines = env.instructions().splitlines()
    assert type(env.game).aim in lines[0]
    for kind in env.game.rules.kinds.classes:
        sign = env.game.rules.kinds.sign_of([kind])
        (line,) = (line for line in lines if line.startswith(f"{sign} "))
        assert line.partition(f"{kind.name}: ")[2].endswith(".")


def test_they_follow_the_keywords():
    usual = instructions()
    changed = instructions(miss_chance=0.25, view=5, max_episode_steps=7, rewards={"kill": 0.5})
    for before, after in [("50%", "25%"), ("9 by 9", "5 by 5"), ("200 steps", "7 steps")]:
        assert (before in usual, before in changed, after in changed) == (True, False, True)
    assert "kill +0.5" in changed
    assert "You have" not in instructions(max_episode_steps=-1)
    assert "You have 50 steps" in instructions("Ninja/Keys-v0", doors=1)


def test_they_follow_configure():
    envs = gym.make_vec(DEFAULT_ID, 2)
    envs.configure(miss_chance=0.1, max_episode_steps=9)
    assert envs.call("instructions") == (instructions(miss_chance=0.1, max_episode_steps=9),) * 2


def test_a_users_pieces_bring_their_docstrings_and_figures():
    text = NinjaEnv(PRESET).instructions()
    assert "v viper: Its bite is poisonous, and it remembers whom it has bitten. Health 3" in text
    assert "~ spring: Heals whoever stands in it, until it runs dry." in text


def test_what_is_hidden_is_left_out():
    text = instructions(hide="hound,visited*")
    assert "g guard" in text
    assert "hound" not in text
    assert "visited" not in text


@pytest.mark.parametrize("env_id", ["Ninja/Campaign-v0", "Ninja/Depths-v0", "Ninja/Mission-v0"])
def test_they_neither_tell_of_the_episode_nor_change_it(env_id):
    env, twin = NinjaEnv(env_id), NinjaEnv(env_id)
    before = env.instructions()
    for each in (env, twin):
        each.reset(seed=4)
        rollout(each, 10)
    assert env.instructions() == before
    assert_same(rollout(env, 10), rollout(twin, 10))
    assert_same(env.reset(), twin.reset())
