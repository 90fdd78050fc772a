"""A snapshot is whole, or refused."""

import collections
import copy
import enum
import functools
import itertools
import random
import sys
import threading

import pytest

from ninja_agents.solver import solve
from ninja_env import SettingError, check_game, register_game
from ninja_env.engine import ExitTile, FloorTile, TrapTile
from tasks.trials import TASK, Trial, Yard, variant


def counter(game):
    count = 0

    def next_number():
        nonlocal count
        count += 1
        return count

    return next_number


def history(game):
    seen = []
    return lambda: seen.append(0) or len(seen)


class Holder:
    def __init__(self, function):
        self.function = function

    def __call__(self):
        return self.function()


# Each makes a function that gives another number at each call.
SOURCES = {
    "closure": counter,
    "list in a closure": history,
    "wrapped closure": lambda game: functools.wraps(counter)(counter(game)),
    "lambda": lambda game: lambda: game.steps,
    "default": lambda game: lambda seen=[]: seen.append(0) or len(seen),
    "dice method": lambda game: functools.partial(game.dungeon.dice.below, 50),
    "list method": lambda game: list(range(50)).pop,
    "nested": lambda game: Holder(collections.deque([counter(game)])[0]),
    "nested method": lambda game: Holder(list(range(50)).pop),
}


def rolling(source):
    def begin(self, seed):
        Yard.begin(self, seed)
        self.roll, self.number = source(self), 0

    def play(self, action):
        self.number = self.roll()

    return variant(begin=begin, play=play)


def future(env):
    return [(env.step(0), env.game.number)[1] for _ in range(5)]


@pytest.mark.parametrize("name", SOURCES)
def test_a_copy_has_the_state_of_a_function_that_the_game_holds(name):
    env = Trial(rolling(SOURCES[name])).press("U").env
    if name.startswith("nested") and sys.version_info >= (3, 14):
        with pytest.raises(SettingError, match="a function with a state of its own"):
            env.snapshot()
        return
    snapshot, twin = env.snapshot(), copy.deepcopy(env)
    expected = future(env)
    assert len(set(expected)) > 1
    for _ in range(2):
        env.restore(snapshot)
        assert future(env) == expected
    assert future(twin) == expected


@pytest.mark.parametrize("name", ["closure", "list in a closure", "list method"])
def test_a_key_has_it_too(name):
    env = Trial(rolling(SOURCES[name])).env
    first = env.snapshot()
    env.game.roll()
    assert env.snapshot().key != first.key
    env.restore(first)
    assert env.snapshot().key == first.key


def test_a_method_of_the_dice_follows_new_dice():
    env = Trial(rolling(SOURCES["dice method"])).env
    snapshot, futures = env.snapshot(), set()
    for seed in (1, 2, 1):
        env.restore(snapshot, seed=seed)
        futures.add(tuple(future(env)))
    assert len(futures) == 2


@pytest.mark.parametrize("thing", [lambda: (x for x in "ab"), threading.Lock])
def test_what_cannot_be_copied_is_refused(thing):
    task = Trial(Yard)
    task.game.thing = thing()
    with pytest.raises(SettingError, match=r"The game holds .* cannot be copied"):
        task.env.snapshot()


LOG = []
TOTAL = 0


def note_in_a_global(game):
    LOG.append(0)


def count_in_a_global(game):
    global TOTAL  # noqa: PLW0603
    TOTAL += 1


def count_in_a_closure():
    total = 0

    def change(game):
        nonlocal total
        total += 1

    return change


def append_to_the_class(game):
    game.seen.append(0)


def extend_the_class(game):
    game.seen += [0]


def store_in_the_class(game):
    game.table[len(game.table)] = 0


def assign_to_the_class(game):
    type(game).total += 1


def assign_to_our_class(game):
    Pit.damage += 1


class Pit(TrapTile):
    pass


OUTSIDE = [
    assign_to_our_class,
    note_in_a_global,
    count_in_a_global,
    count_in_a_closure(),
    append_to_the_class,
    extend_the_class,
    store_in_the_class,
    assign_to_the_class,
]


def leaking(change, when=lambda game: True):
    def play(self, action):
        Yard.play(self, action)
        if when(self):
            change(self)

    return variant(play=play, pieces=(ExitTile,), seen=[], table={}, total=0)


@pytest.mark.parametrize("change", OUTSIDE)
def test_a_restore_and_the_solver_refuse_once_state_outside_the_game_has_changed(change):
    task = Trial(leaking(change), "@.>")
    snapshot = task.env.snapshot()
    task.env.restore(snapshot)
    with pytest.raises(SettingError, match=r"not whole.*has changed.*Keep all state in attributes"):
        task.press("R").env.restore(snapshot)
    with pytest.raises(SettingError, match="has changed"):
        solve(Trial(leaking(change), "@.>").env, max_states=100)


@pytest.mark.parametrize("ticks", [itertools.count(), (tick for tick in range(9))])
def test_that_holds_for_a_change_by_another_name(ticks):
    task = Trial(leaking(lambda game: next(ticks)))
    snapshot = task.env.snapshot()
    with pytest.raises(SettingError, match=r"ticks, in the closure of .* has changed"):
        task.press("R").env.restore(snapshot)


@pytest.mark.parametrize("change", OUTSIDE)
def test_the_check_finds_such_a_change_where_play_never_gets(change):
    register_game(TASK, leaking(change, when=lambda game: game.steps > 10**6))
    with pytest.raises(
        SettingError, match=rf"{change.__name__} changes '\w+', which is in a class"
    ):
        check_game(TASK)


def test_new_dice_are_refused_beside_a_generator_of_the_tasks_own():
    env = Trial(rolling(lambda game: random.Random(0).getstate)).env
    with pytest.raises(SettingError, match="it would keep its rolls"):
        env.restore(env.snapshot(), seed=1)


def keep_the_time_left(self, sheet):
    self.left = 3 - self.steps
    sheet.put("left", 0)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"report": keep_the_time_left}, "changes the game when it is observed"),
        ({"play": lambda self, action: self.earn("step", random.Random().random())}, "generator"),
    ],
)
def test_the_solver_refuses_what_it_cannot_play(members, message):
    with pytest.raises(SettingError, match=message):
        solve(Trial(variant(pieces=(ExitTile,), **members), "@.>").env)


def test_a_report_that_rolls_or_counts_on_the_limit_leaves_the_optimum_alone():
    def play(self, action):
        Yard.play(self, action)
        if self.dungeon.dice.chance(0.5):
            self.lose()

    def report(self, sheet):
        sheet.put("noise", self.dungeon.dice.chance(0.3))
        sheet.put("time", self.steps / 2)

    game = variant(pieces=(ExitTile,), play=play, report=report)
    assert solve(Trial(game, "@.>....", max_episode_steps=2).env).win_probability == 0.25


def test_flags_are_no_shared_state():
    has = enum.Flag("Has", "RED BLUE")
    task = Trial(leaking(lambda game: setattr(game, "keys", has.RED | has.BLUE)), "@.>")
    assert solve(task.env).win_probability == 1


COLOURS = ["red", "blue"]


class Rug(FloorTile):
    name, sign = "rug", "r"
    prices = {"red": 1, "blue": 2}


class Tidy(Yard):
    """It only reads what is outside it, and hides its class's list with one of its own."""

    pieces, seen, total = (Rug,), [], 0

    def begin(self, seed):
        super().begin(seed)
        self.seen, self.total, self.costs = [], 0, {}

    def play(self, action):
        super().play(action)
        self.seen.append(COLOURS[action % 2])
        self.total += Rug.prices[self.seen[-1]]
        self.costs[COLOURS[0]] = Rug.prices.get("red")
        Rug().worn = True


def test_reading_what_is_outside_raises_no_alarm(monkeypatch):
    monkeypatch.setattr("ninja_env.envs.checker.playing._STEPS", 12)
    register_game(TASK, Tidy)
    assert check_game(TASK) is None
