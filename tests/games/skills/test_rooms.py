"""Rooms: only the exit pays, and a walk without direction seldom finds it."""

import gymnasium as gym
import numpy as np
import pytest

from ninja_env.engine import DIRECTIONS, ExitTile, offset
from ninja_env.games.skills.rooms import Screen
from skills import finish, make, walk_to


def chance_of_a_random_walk(env):
    """The exact probability that uniformly random steps reach the exit within the limit."""
    signs = np.array([list(row) for row in env.to_text().split()])
    chances, won = (signs == "@").astype(float), 0.0
    walls = signs == "#"
    for _ in range(env.game.max_steps()):
        after = np.zeros_like(chances)
        for east, south in map(offset, DIRECTIONS):
            blocked = np.roll(walls, (-south, -east), (0, 1))
            after += chances * blocked + np.roll(chances * ~blocked, (south, east), (0, 1))
        chances = after / 4
        won += chances[signs == ">"].sum()
        chances[signs == ">"] = 0
    return won


def mean_chance(rooms, seeds):
    env = make("Rooms", rooms, split="test")
    chances = []
    for seed in seeds:
        env.reset(seed=seed)
        chances.append(chance_of_a_random_walk(env))
    return np.mean(chances)


@pytest.mark.parametrize(("rooms", "chance"), [(2, 0.15), (4, 0.0089), (6, 0.00046), (8, 3.1e-5)])
def test_the_ceiling_of_undirected_exploration_is_as_the_manual_says(rooms, chance):
    assert mean_chance(rooms, range(30)) == pytest.approx(chance, rel=0.15)


def test_random_play_wins_as_often_as_that_sum_says():
    envs = gym.make_vec("Ninja/Rooms-v0", 300, rooms=2, split="test", view=3)
    envs.reset(seed=0)
    won, rng = np.zeros(300, bool), np.random.default_rng(0)
    for _ in range(60):
        won |= envs.step(rng.integers(4, size=300))[2]
    assert won.mean() == pytest.approx(mean_chance(2, range(100)), abs=0.06)


@pytest.mark.parametrize("rooms", [2, 4, 7, 12, 17, 24])  # Each is the most for a size of map.
def test_the_rooms_form_a_chain(rooms):
    env = make("Rooms", rooms)
    for seed in range(5):
        env.reset(seed=seed)
        screens = env.dungeon.find(Screen)
        assert len(screens) == rooms - 1
        for screen in screens:
            screen.solid = True
            assert env.game.path_length() is None
            screen.solid = False


def test_nothing_pays_before_the_exit():
    env = make("Rooms")
    assert env.reset(seed=0)[1]["rooms_found"] == 1
    *before, last = finish(env)
    assert {result[1] for result in before} == {0}
    assert (last[1], last[4]["rooms_found"]) == (1, 4)


def test_a_screen_is_gone_once_it_is_walked_through():
    env = make("Rooms", level="#@+.+>#")
    env.reset(seed=0)
    env.step(3)
    env.step(3)
    assert env.to_text() == "#..@+>#"
    assert walk_to(env, env.dungeon.find(ExitTile)[0])[-1][4]["rooms_found"] == 3
