from dataclasses import replace

import gymnasium as gym
import pytest

from ninja_env import SettingError
from ninja_env.engine import DOWN, LEFT, RIGHT, UP
from ninja_env.episodes import Replay, ReplayMismatchError
from trajectories import assert_same

MAZE = "Ninja/Maze-v0"
CORRIDOR = {"level": ["#####", "#@.>#", "#####"]}


@pytest.mark.parametrize("obs_mode", ["grid", "flat", "packed", "pixels", "text"])
def test_the_steps_are_those_of_the_env(obs_mode):
    settings, actions = {"size": 9, "split": "test"}, [UP, RIGHT, DOWN, RIGHT]
    steps = list(Replay.record(MAZE, settings, 7, actions).transitions(obs_mode, view=5))
    env = gym.make(MAZE, obs_mode=obs_mode, view=5, **settings)
    obs, info = env.reset(seed=7)
    for step, action in zip(steps, actions, strict=True):
        assert_same((step.observation, step.action, step.info), (obs, action, info))
        obs, reward, terminated, _, info = env.step(action)
        assert_same((step.next_observation, step.next_info), (obs, info))
        assert (step.reward, step.terminated) == (reward, terminated)


@pytest.mark.parametrize(
    ("limit", "actions", "last"),
    [
        (9, [RIGHT, RIGHT], (True, False)),
        (2, [LEFT, LEFT], (False, True)),
        (9, [LEFT, LEFT], (False, True)),
    ],
    ids=["won", "timeout", "unfinished"],
)
def test_only_the_last_step_ends_the_episode(limit, actions, last):
    replay = Replay.record(MAZE, {**CORRIDOR, "max_episode_steps": limit}, 0, actions)
    endings = [(step.terminated, step.truncated) for step in replay.transitions()]
    assert endings == [(False, False), last]


def test_an_edited_replay_yields_nothing():
    replay = Replay.record(MAZE, CORRIDOR, 0, [RIGHT, RIGHT])
    with pytest.raises(ReplayMismatchError):
        replace(replay, actions=(LEFT, RIGHT)).transitions()


def test_a_keyword_that_would_change_the_episode_is_refused():
    with pytest.raises(SettingError, match="Unknown keyword 'size'"):
        Replay.record(MAZE, {}, 0, [UP]).transitions(size=9)
