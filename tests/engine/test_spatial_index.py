"""A crowded level finds its pieces through an index. It must agree with a plain scan."""

import gc
import pickle

import gymnasium as gym
import pytest

from ninja_env import register_game
from ninja_env.engine import Dungeon
from ninja_env.games.arena import ArenaGame, Ghoul, Wizard
from ninja_env.games.maze import MazeGame, Potion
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


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("Maze", {}),
        ("Maze", {"size": 81, "items": 210}),
        ("Depths", {}),
        ("Keys", {}),
        ("Arena", {"seconds": 1}),  # Its player leaves a level at every tenth step.
    ],
)
def test_finished_levels_do_not_wait_for_the_garbage_collector(name, keywords):
    def levels():
        return sum(type(each) is Dungeon for each in gc.get_objects())

    envs = gym.make_vec(f"Ninja/{name}-v0", 4, max_episode_steps=25, **keywords)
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


def test_an_item_that_was_carried_can_lie_in_the_next_episode():
    class Heirloom(MazeGame):
        def begin(self, seed):
            super().begin(seed)
            if hasattr(self, "potion"):
                self.dungeon.place(self.potion, self.dungeon.player.cell)
            else:
                self.potion = Potion()
                self.dungeon.player.carry(self.potion)

    register_game("Mine/Heirloom-v0", Heirloom)
    envs = gym.make_vec("Mine/Heirloom-v0", 1)
    (game,) = envs.get_attr("game")
    envs.reset(seed=0)
    envs.reset(seed=1)
    assert game.potion.dungeon is game.dungeon


def test_seeking_several_classes_in_vain_does_not_make_a_game_grow(env):
    dungeon, sizes = env.game.dungeon, set()
    for _ in range(3):
        assert dungeon.first_in_sight((Ghoul, Wizard)) is None
        sizes.add(len(pickle.dumps(dungeon)))
    assert len(sizes) == 1


def test_a_users_game_can_still_read_the_level_above():
    class Nostalgic(ArenaGame):
        def next_level(self):
            self.above = self.dungeon
            super().next_level()

    register_game("Mine/Nostalgic-v0", Nostalgic)
    envs = gym.make_vec("Mine/Nostalgic-v0", 1, seconds=1)
    envs.reset(seed=0)
    for _ in range(12):
        envs.step([0])
    assert len(envs.get_attr("game")[0].above.tiles) == 8
