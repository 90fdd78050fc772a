"""The transition table, against the env that it describes."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from homebrew import Mushroom, Poison, Spring
from maps import maze_pieces
from ninja_agents.solver import solve, transition_table
from ninja_env import SettingError
from ninja_env.engine import DOWN, LEFT, RIGHT, UP, Enemy
from ninja_env.engine.episode.state_key import state_key
from ninja_env.envs import NinjaEnv
from ninja_env.envs.presets import Preset
from ninja_env.envs.states.rolls import EveryRoll
from ninja_env.games.maze import MazeGame
from trajectories import actions

TINY = "Ninja/Tiny-v0"
PAYING = {"damage": -0.1, "death": -1, "kill": 0.3, "compass": 0.01, "progress": 0.02}


class Adder(Enemy):
    name, sign, base_health = "adder", "a", 3

    def attack(self, other):
        super().attack(other)
        if not other.buffs:
            Poison().start(other)


class Marsh(MazeGame):
    pieces = maze_pieces(traps=[Spring], enemies=[Adder], items=[Mushroom])


MARSH = Preset("Marsh-v0", "", Marsh, 50)


def started(preset=TINY, seed=0, **keywords):
    env = NinjaEnv(preset, **keywords)
    env.reset(seed=seed)
    return env


def test_the_stand_in_meets_every_way_of_rolling():
    dice, found = EveryRoll(), {}
    for _ in dice.outcomes():
        assert (dice.chance(1.0), dice.chance(0.0)) == (True, False)
        rolled = dice.between(1, 3) if dice.chance(0.75) else 0
        assert rolled not in found
        found[rolled] = dice.probability
    assert found == {0: 0.25, 1: 0.25, 2: 0.25, 3: 0.25}


def test_the_table_of_a_duel():
    table = transition_table(started(level="#@g>#"))
    named = {
        (table.describe(after), reward, done): probability
        for probability, after, reward, done in table.P[table.start][RIGHT]
    }
    assert named == {
        ("#@g>#\nninja 2/2, guard 4/4", 0, False): 0.25,
        ("#@g>#\nninja 2/2, guard 2/4", 0, False): 0.25,
        ("lost", 0, True): 0.5,
    }
    assert table.P[table.won] == {action: [(1, table.won, 0, True)] for action in range(4)}
    # The guard whole and wounded, the ninja alone on either cell, and the two ends.
    assert table.n_states == 6


@pytest.mark.parametrize("seed", [1, 3, 4])
def test_the_matrices_and_the_lists_say_the_same(seed):
    table = transition_table(started(seed=seed, split="test", rewards=PAYING))
    dense = np.zeros((table.n_actions, table.n_states, table.n_states))
    rewards = np.zeros((table.n_states, table.n_actions))
    for state, choices in table.P.items():
        for action, outcomes in choices.items():
            for probability, after, reward, _ in outcomes:
                dense[action, state, after] += probability
                rewards[state, action] += probability * reward
    assert np.allclose(dense.sum(axis=2), 1)
    assert np.allclose([matrix.toarray() for matrix in table.matrices], dense)
    assert np.allclose(table.rewards, rewards)


@pytest.mark.parametrize(
    ("preset", "keywords"),
    [
        (TINY, {"num_levels": 1, "split": "test"}),
        (TINY, {"level": "#/@.^B>#"}),
        (TINY, {"level": "#@..h>#", "enemy_timer_ms": 250}),
        ("Ninja/Fog-v0", {"level": "#[@.h.g>#"}),
        (MARSH, {"level": "#~@a>#"}),
    ],
    ids=["generated", "brute", "timer", "fog", "a user's pieces"],
)
def test_real_play_follows_the_table(preset, keywords):
    env = started(preset, rewards={**PAYING, "explore": 0}, **keywords)
    table, counts = transition_table(env), {}
    for action in actions(0, 6000, env.action_space.n):
        state = table.state_of(env)
        _, reward, terminated, _, _ = env.step(action)
        outcome = table.state_of(env), reward, terminated
        assert outcome in [listed[1:] for listed in table.P[state][action]]
        counts.setdefault((state, action), Counter())[outcome] += 1
        if terminated:
            env.reset()
    random = {choice: seen for choice, seen in counts.items() if len(seen) > 1}
    assert random
    for (state, action), seen in random.items():
        for probability, *outcome in table.P[state][action]:
            spread = (seen.total() * probability * (1 - probability)) ** 0.5
            assert abs(seen[tuple(outcome)] - seen.total() * probability) < 4 * spread + 2


def key_after(level, *moves, **keywords):
    env = started(level=level, **keywords)
    for move in moves:
        env.step(move)
    return state_key(env.game)


def test_a_key_leaves_out_the_clock_the_dice_and_the_trail():
    assert key_after("@..>", seed=1) == key_after("@..>", RIGHT, DOWN, LEFT, seed=2)
    assert key_after("@..>") != key_after("@..>", RIGHT)


def test_a_key_keeps_the_wait_for_each_turn():
    walled_in = "@>#B"
    keys = [key_after(walled_in, *[UP] * turns) for turns in range(3)]
    assert keys[0] == keys[2] != keys[1]


def test_a_key_has_the_walls_the_rules_and_a_users_own_fields():
    assert key_after("@>.") != key_after("@>#")
    assert key_after("@>") != key_after("@>", miss_chance=0.4)
    # A mushroom grows in every turn.
    assert key_after("@>%", preset=MARSH) != key_after("@>%", UP, preset=MARSH)


def test_exploring_is_not_paid_since_it_depends_on_the_trail():
    table = transition_table(started("Ninja/Maze-v0", level="@.>"))
    assert table.rewards[0].tolist() == [-0.001] * 4


def test_an_env_of_another_level_is_in_no_state():
    table = transition_table(started(level="@.>"))
    other = gym.make(TINY)
    other.reset(seed=0)
    with pytest.raises(SettingError, match=r"no state of this table.*num_levels=1"):
        table.state_of(other)
    with pytest.raises(SettingError, match="state=4: use a whole number from 0 to 3"):
        table.describe(4)


class Knocking(MazeGame):
    """The ninja cannot go right until it has knocked on the wall above."""

    def begin(self, seed):
        super().begin(seed)
        self.knocked = False

    def play(self, action):
        self.knocked |= action == UP
        super().play(action if self.knocked else DOWN)


def test_a_games_own_fields_are_part_of_the_state():
    solution = solve(started(Preset("Knocking-v0", "", Knocking, 50), level="@.>"))
    assert (solution.win_probability, solution.expected_steps) == (1, 3)


def test_a_field_that_cannot_be_compared_is_named():
    env = started(MARSH, level="@>a")
    (adder,) = env.dungeon.enemies
    adder.mood = lambda: "cross"
    assert solve(env).win_probability > 0.9
    adder.friends = {env.dungeon.player}
    with pytest.raises(SettingError, match=r"Adder\.friends=.*use numbers"):
        transition_table(env)
