"""A crowded level finds its pieces through an index. It must agree with a plain scan."""

import gc
import pickle

import gymnasium as gym
import pytest

from ninja_env.engine import Dungeon
from ninja_env.games.maze import Potion
from trajectories import actions


def assert_index_is_true(dungeon):
    creatures = {creature.cell: creature for creature in dungeon.creatures}
    for cell in range(len(dungeon.grid.masks)):
        assert dungeon.creature_at(cell) is creatures.get(cell)
        assert dungeon.loose_at(cell) == [each for each in dungeon.loose if each.cell == cell]
    assert None not in (dungeon.spatial_index.occupants, dungeon.spatial_index.piles)


@pytest.fixture
def env():
    env = gym.make("Ninja/Maze-v0", size=81, enemies=260, items=210).unwrapped
    env.reset(seed=0)
    assert_index_is_true(env.dungeon)
    return env


def test_the_index_follows_moves_deaths_and_copies(env):
    at_first = len(env.dungeon.enemies)
    for action in actions(0, 5, 4):
        env.step(action)
        assert_index_is_true(env.dungeon)
    assert len(env.dungeon.enemies) < at_first
    env.restore(pickle.loads(pickle.dumps(env.snapshot())))
    assert_index_is_true(env.dungeon)


def test_a_few_look_ups_a_turn_build_no_index_of_creatures(env):
    env.reset(seed=0)
    dungeon = env.dungeon
    for action in actions(0, 12, 4):
        youngest = dungeon.creatures[-1]
        assert dungeon.creature_at(youngest.cell) is youngest
        env.step(action)
    assert dungeon.spatial_index.occupants is None


def test_a_pile_keeps_the_order_of_arrival(env):
    dungeon = env.dungeon
    first, second, third = dungeon.loose[:3]
    dungeon.place(latest := Potion(), second.cell)
    for piece, cell in [(third, second.cell), (first, second.cell), (third, third.cell)]:
        dungeon.shift(piece, cell)
        assert_index_is_true(dungeon)
    dungeon.remove(second)
    assert_index_is_true(dungeon)
    dungeon.place(second, first.cell)
    assert_index_is_true(dungeon)
    assert dungeon.loose_at(first.cell) == [first, latest, second]


@pytest.mark.parametrize(("size", "items"), [(15, 4), (81, 210)])
def test_finished_levels_do_not_wait_for_the_garbage_collector(size, items):
    def levels():
        return sum(type(each) is Dungeon for each in gc.get_objects())

    envs = gym.make_vec("Ninja/Maze-v0", 4, size=size, items=items, max_episode_steps=20)
    envs.reset(seed=0)
    gc.collect()
    gc.disable()
    try:
        before = levels()
        for action in actions(0, 100, 4):
            envs.step([action] * 4)
        assert levels() == before
    finally:
        gc.enable()
