"""Actions, the keys that play them, and baselines."""

import random

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents import TextAgent, load
from ninja_agents.evaluation import evaluate
from ninja_env import SettingError, register_game
from ninja_env.engine import DIRECTIONS, RIGHT, ExitTile, Game
from ninja_env.games.maze import Guard, Ninja
from ninja_env.ui.data.inputs import KeyPressed, KeyReleased
from sessions import open_play
from tasks.trials import TASK, Trial, Yard, variant


class Diary(Yard):
    """Notes down each action."""

    actions = (*Yard.actions, "dig", "pray", "sing")

    def begin(self, seed):
        super().begin(seed)
        self.done = []

    def play(self, action):
        self.done.append(self.actions[action])
        super().play(action)


@pytest.fixture
def sit():
    envs = []

    def sit_down(game, now=lambda: 0.0, **options):
        register_game(TASK, game, **options)
        envs.append(gym.make(TASK, render_mode="human"))
        return open_play(envs[-1], 0, now), envs[-1].unwrapped.game

    yield sit_down
    for env in envs:
        env.close()


def test_a_direction_moves_by_its_name_and_any_other_action_plays_the_turn():
    task = Trial(variant(actions=("sing", "right"), pieces=(Ninja, Guard)), "@...g")
    task.env.step(0)
    task.shows("@..g.")
    task.env.step(1)
    task.shows(".@g..")


def test_an_action_can_go_forward():
    def play(self, action):
        self.dungeon.player.intent = RIGHT
        self.dungeon.play_turn()

    task = Trial(variant(actions=("forward",), pieces=(ExitTile,), play=play), "@.>")
    assert task.do("forward", "forward").paid == {"win": 1}


@pytest.mark.parametrize("container", [list, tuple, np.array])
def test_own_masks_reach_single_and_vector_envs(container):
    def masks(self):
        return container([self.dungeon.player.can_step(way) for way in DIRECTIONS])

    env = Trial(variant(actions=Game.actions, action_masks=masks), "@.").env
    envs = gym.make_vec(TASK, 2, level="@.")
    envs.reset(seed=0)
    assert envs.action_masks().tolist() == [env.action_masks().tolist()] * 2
    assert env.action_masks().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("own", "further", "keys", "done"),
    [
        ({}, {}, "left space 1 2 3 4 x", "left wait dig pray sing"),
        ({"x": "dig"}, {}, "x 1 2", "dig pray sing"),
        ({"x": ("dig", "dig down")}, {"y": "sing"}, "x y 1", "dig sing pray"),
        ({"x": "dig"}, {"x": "sing"}, "x", "sing"),
        ({"1": "sing"}, {}, "1 2 3", "sing dig pray"),
        ({"space": "dig", "up": "sing"}, {}, "space up", "dig sing"),
        ({"tab": "dig", "return": "pray"}, {}, "tab return", "dig pray"),
        ({"backspace": "sing"}, {}, "backspace", "sing"),
        ({"r": "dig", "p": "pray", "h": "sing"}, {}, "r p h", "dig pray sing"),
        ({"n": "dig", "m": "pray", "o": "sing"}, {}, "n m o", "dig pray sing"),
        ({"w": "dig", "a": "pray"}, {}, "w a", "dig pray"),
        ({"space": None}, {}, "1", "wait"),
        ({}, {"space": None}, "1", "wait"),
    ],
)
def test_keys_play_their_actions(sit, own, further, keys, done):
    play, game = sit(variant(Diary, controls=own), controls=further)
    for key in keys.split():
        play.handle(KeyPressed(key))
        play.handle(KeyReleased(key))
    assert game.done == done.split()


def test_a_label_shows_in_the_help(sit):
    play, _ = sit(Diary, controls={"x": ("dig", "dig a hole")})
    assert ("X", "dig a hole") in [tuple(hint)[:2] for hint in play._all_keys()]


def test_in_real_time_the_game_waits_while_no_key_is_down(sit):
    clock = [0.0]
    play, game = sit(variant(Diary, tick_ms=100, controls={"x": "dig"}), lambda: clock[0])

    def tick():
        clock[0] += play.time_left() + 1e-9
        play.advance()

    play.handle(KeyPressed("x"))
    play.handle(KeyReleased("x"))
    while clock[0] < 0.35:
        tick()
    assert game.done[0] == "dig"
    assert game.done[1:] in (["wait"] * 3, ["wait"] * 4)


@pytest.mark.parametrize(
    ("members", "options", "message"),
    [
        ({"controls": {"X": "dig"}}, {}, "the key 'X': use one lower-case character"),
        ({"controls": {"f1": "dig"}}, {}, "or one of up, down, left, right, space"),
        ({"controls": {1: "dig"}}, {}, "the key 1"),
        ({"controls": {"x": "digg"}}, {}, "for the key 'x'.*Did you mean 'dig'"),
        ({}, {"controls": {"x": 5}}, "use the name of an action"),
        ({}, {"controls": ["x"]}, "use a dict"),
        ({"tick_ms": 100, "actions": Game.actions}, {}, "real time, so add 'wait'"),
    ],
)
def test_a_bad_control_is_named_and_registers_nothing(members, options, message):
    with pytest.raises(SettingError, match=message):
        register_game(TASK, variant(Diary, **members), **options)
    assert TASK not in gym.registry


def test_baselines_come_from_the_class_and_from_the_id():
    game = variant(pieces=(ExitTile,), baselines={"named": lambda game: "right"}, draw=corridor)
    further = {"numbered": lambda game: RIGHT, "fair": lambda obs: RIGHT}
    register_game(TASK, game, baselines=further)
    names = ["named", "numbered", "fair", "optimal"]
    rows = evaluate(names, TASK, seeds=[0]).rows
    assert [(row.agent, row.won, row.steps) for row in rows] == [(name, True, 2) for name in names]
    assert [load(name, gym.make(TASK)).privileged for name in names] == [True, True, False, True]


def test_a_script_that_rolls_its_own_dice_repeats_with_the_seed():
    register_game(TASK, Yard, baselines={"mine": lambda game: random.randrange(4)})
    options = {"settings": {"max_episode_steps": 20}}
    forth, back = (evaluate("mine", TASK, seeds=x, **options).rows for x in ([0, 1], [1, 0]))
    assert forth == back[::-1]
    assert forth[0].actions != forth[1].actions


def test_a_language_model_can_be_a_baseline():
    model = TextAgent(lambda prompt: "Action: right")
    register_game(TASK, variant(pieces=(ExitTile,), draw=corridor), baselines={"model": model})
    (row,) = evaluate("model", TASK, seeds=[0]).rows
    assert (row.won, len(row.transcript)) == (True, 2)


def corridor(self, level):
    level.paste("@.>")


@pytest.mark.parametrize(
    ("action", "message"), [("rihgt", "Did you mean 'right'"), (5, "action=5")]
)
def test_a_script_that_returns_no_action_is_told(action, message):
    register_game(TASK, Yard, baselines={"mine": lambda game: action})
    with pytest.raises(SettingError, match=message):
        evaluate("mine", TASK, seeds=[0])
