"""Snapshots for a search: new dice, keys and batches."""

import pickle
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from ninja_env import SettingError
from ninja_env.engine import LEFT, RIGHT, UP, Dice
from ninja_env.envs import NinjaEnv, Preset
from ninja_env.envs.observers import pick
from ninja_env.games.maze import MazeGame
from trajectories import IDS, actions, assert_same

TINY, DUEL = "Ninja/Tiny-v0", "#@g>#"


def started(preset=TINY, seed=0, **keywords):
    env = NinjaEnv(preset, **keywords)
    env.reset(seed=seed)
    return env


def test_a_seed_gives_new_dice_that_do_not_depend_on_the_old_ones():
    def deaths(env):
        start, died = env.snapshot(), []
        for seed in range(200):
            env.restore(start, seed=seed)
            died.append(env.step(RIGHT)[2])
        return died

    died = deaths(started(level=DUEL))
    assert 80 < sum(died) < 120
    assert deaths(started(level=DUEL, seed=1)) == died


def test_not_even_the_episodes_own_seed_brings_its_dice_back():
    env = started(seed=7)
    start, roll = env.snapshot(), env.dungeon.dice.below(10**9)
    env.restore(start, seed=7)
    assert (env.dungeon.dice.below(10**9) != roll, env.game.seed != 7) == (True, True)
    env.restore(start)
    assert (env.dungeon.dice.below(10**9), env.game.seed) == (roll, 7)


def test_later_levels_are_drawn_anew():
    env = started("Ninja/Campaign-v0")
    start, maps = env.snapshot(), []
    for seed in (None, 0, 1, 1):
        env.restore(start, seed=seed)
        assert env.snapshot().key == start.key
        env.game.next_level()
        maps.append(env.to_text())
    assert (len(set(maps)), maps[2]) == (3, maps[3])


class Helper:
    def __init__(self, dice):
        self.dice = dice


class Hoarder(MazeGame):
    def begin(self, seed):
        super().begin(seed)
        self.same, self.own, self.helper = self.dungeon.dice, [Dice(seed)], Helper(Dice(seed + 9))
        self.roll = Dice(seed + 20).below

    def rolls(self):
        return [self.roll(9**9), *(x.below(9**9) for x in (self.same, *self.own, self.helper.dice))]


def test_dice_that_a_task_keeps_are_replaced_too_and_are_no_part_of_the_key():
    envs = [started(Preset("Hoarder-v0", "", Hoarder, 9), seed, level=DUEL) for seed in (0, 1)]
    assert envs[0].snapshot().key == envs[1].snapshot().key
    for env in envs:
        env.restore(env.snapshot(), seed=5)
    assert len({*(rolls := envs[0].game.rolls())}) == 4
    assert envs[1].game.rolls() == rolls


def test_dice_of_a_users_class_cannot_be_replaced():
    env = started()
    env.dungeon.dice = type("Loaded", (Dice,), {})(0)
    with pytest.raises(SettingError, match="Loaded cannot be given new rolls"):
        env.restore(env.snapshot(), seed=0)


def test_a_key_is_equal_for_equal_states_only():
    def key(*moves, seed=0):
        env = started(level="#@..>#", seed=seed)
        for move in moves:
            env.step(move)
        return env.snapshot().key

    assert len({key(), key(seed=1), key(RIGHT, LEFT), key(UP)}) == 1
    assert len({key(*[RIGHT] * count) for count in range(4)}) == 4


@pytest.mark.parametrize("env_id", IDS)
def test_a_key_survives_new_dice_and_pickling(env_id):
    env = started(env_id)
    for action in actions(0, 8, env.action_space.n):
        env.reset() if env.game.over else env.step(action)
    snapshot = env.snapshot()
    env.restore(snapshot, seed=1)
    assert len({snapshot.key, env.snapshot().key, pickle.loads(pickle.dumps(snapshot)).key}) == 1


@pytest.mark.parametrize(("workers", "obs_mode"), [(1, "grid"), (2, "grid"), (1, "text")])
def test_a_batch_expands_nodes_as_a_loop_over_one_env_does(workers, obs_mode):
    keywords = {"level": "#@.g.^>#", "obs_mode": obs_mode}
    env = gym.make(TINY, **keywords).unwrapped
    env.reset(seed=0)
    nodes, moves = [env.snapshot()] * 4, [RIGHT, UP, RIGHT, LEFT]
    with closing(gym.make_vec(TINY, 4, workers=workers, **keywords)) as envs:
        for seed in range(0, 24, 4):
            envs.restore(nodes, seed=seed)
            obs, *results, _ = envs.step(moves)
            children = envs.snapshot()
            for slot, node in enumerate(nodes):
                env.restore(node, seed=seed + slot)
                seen, *expected, _ = env.step(moves[slot])
                assert [each[slot] for each in results] == expected
                assert children[slot].key == env.snapshot().key
                assert_same(pick(obs, slot), seen)
            pairs = zip(nodes, children, results[1], strict=True)
            nodes = [node if ended else child for node, child, ended in pairs][::-1]


@pytest.mark.parametrize("change", ["step", "reset", "envs", "held"])
def test_a_snapshot_of_a_batch_stays_as_it_was(change):
    envs = gym.make_vec(TINY, 2, level="#@..>#")
    obs, _ = envs.reset(seed=0)
    held = envs.envs[0] if change == "held" else None
    start = envs.snapshot()
    if change in ("envs", "held"):
        (held or envs.envs[0]).dungeon.player.health = 1
    else:
        envs.step([RIGHT, RIGHT]) if change == "step" else envs.reset(seed=5)
    envs.restore(start)
    assert_same(envs.observe(), obs)
    assert envs.step([UP, UP])[4]["seed"].tolist() == [0, 1]
    assert envs.envs[0].game.steps == 1


def test_a_batch_goes_by_each_snapshots_own_count_of_steps_and_leaves_none_alone():
    envs = gym.make_vec(TINY, 2, level="#@..>#", max_episode_steps=3)
    envs.reset(seed=0)
    start = envs.snapshot()
    envs.step([UP, UP])
    envs.restore([start[0], None])
    assert [envs.step([UP, UP])[3].tolist() for _ in range(2)] == [[False, False], [False, True]]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_refused_batch_changes_nothing(workers):
    fits, other = started(seed=9).snapshot(), started("Ninja/Maze-v0").snapshot()
    with closing(gym.make_vec(TINY, 2, workers=workers)) as envs:
        for early in (envs.snapshot, envs.observe, lambda: envs.restore([fits, None])):
            with pytest.raises(ResetNeeded):
                early()
        obs, _ = envs.reset(seed=0)
        for snapshots, seed, message in [
            (fits, None, "one for each of 2 envs"),
            ([fits, other], None, "is of a MazeGame"),
            ([fits, 3], None, "snapshot=3"),
            ([fits, fits], np.array([1, -1]), "seed=-1"),
        ]:
            with pytest.raises(SettingError, match=message):
                envs.restore(snapshots, seed=seed)
        assert_same(envs.observe(), obs)
