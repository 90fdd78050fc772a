"""`check_game` explains each kind of mistake that it claims to find."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest

from ninja_env import SettingError, check_game, register_game
from ninja_env.engine import RIGHT, Enemy, FloorTile, Item, Keyword
from tasks.trials import TASK, Yard, variant

SHARED = {}


class RollsRandom(Yard):
    def play(self, action):
        self.luck = random.random()


class Geyser(FloorTile):
    name, sign = "geyser", "g"

    def update(self):
        self.heat = np.random.rand()


class RollsNumpy(Yard):
    pieces = (Geyser,)

    def draw(self, level):
        super().draw(level)
        level.put(Geyser())


class CountsInTheClass(Yard):
    resets = itertools.count()

    def begin(self, seed):
        super().begin(seed)
        self.number = next(self.resets)

    def report(self, sheet):
        sheet.put("number", 1 / (1 + self.number))


class NeverStartsAfresh(Yard):
    paces = 0

    def play(self, action):
        self.paces += 1

    def report(self, sheet):
        sheet.put("paces", self.paces / 1000)


class CountsInAGlobal(Yard):
    def begin(self, seed):
        super().begin(seed)
        SHARED["paces"] = 0

    def play(self, action):
        SHARED["paces"] += 1

    def report(self, sheet):
        sheet.put("paces", SHARED["paces"] / 1000)


class KeepsALambda(Yard):
    def begin(self, seed):
        super().begin(seed)
        self.rule = lambda: 0


class AddsToInfo(Yard):
    def info(self):
        return {**super().info(), "more": 1}


class AddsAStat(Yard):
    def report(self, sheet):
        super().report(sheet)
        if self.steps:
            sheet.put("late", 0)


class Grows(Yard):
    def map_size(self, depth):
        return 7 + min(depth, 1), 7

    def play(self, action):
        self.next_level()


class Chaser(Enemy):
    name, sign, base_attack = "chaser", "c", 0


class Compass(Yard):
    """Its map changes at every step, but never because of an action."""

    actions = ("north", "south")
    pieces = (Chaser,)

    def draw(self, level):
        super().draw(level)
        level.put(Chaser())


class LosesItsIntent(Yard):
    actions = ("forward",)

    def play(self, action):
        self.dungeon.player.intent = RIGHT
        super().play(action)


class Rewarding(Yard):
    reward = {"win": 5}


def showing(base=FloorTile, /, **members):
    return variant(pieces=(variant(base, name="rug", sign="r", **members),))


def ends_as_in_gymnasium(self, action):
    self.terminated = True


MISTAKES = {
    "random": (RollsRandom, r"RollsRandom\.play \(.*test_checker\.py\) uses the global generator"),
    "numpy": (RollsNumpy, r"Geyser\.update .* Roll the dice instead"),
    "stat names": (
        variant(report=lambda self, sheet: sheet.put("late" if self.steps else "early", 0)),
        "put the stats .*late.*at first .*early",
    ),
    "stat count": (
        AddsAStat,
        "put 2 stats, and 1 before: put the same names",
    ),
    "short masks": (variant(action_masks=lambda self: [True] * 4), "one for each of the 5 actions"),
    "empty masks": (variant(action_masks=lambda self: [False] * 5), "allow at least one"),
    "larger level": (Grows, r"larger than 7x7.*Override largest_map\(\)"),
    "class state": (CountsInTheClass, "two new envs with seed 0 differ in the observation"),
    "left over": (NeverStartsAfresh, r"a new env and a used one.*afresh in begin\(\)"),
    "global state": (CountsInAGlobal, "changes 'SHARED'.*Keep all state in attributes"),
    "lambda": (KeepsALambda, "cannot be pickled.*Keep no lambda"),
    "info": (AddsToInfo, "the vector env differs from single envs.*`score_names`"),
    "shared level": (variant(draw=Yard.draw, checks_split=True), "this level is in two splits"),
    "sprite name": (showing(sprite="gemm"), "Did you mean 'gem'"),
    "sprite rows": (showing(sprite="kkkk " * 16), "16"),
    "icon": (showing(pixel_icon="kk kk"), "pixel_icon.*draw 8 rows of 8"),
    "no turn": (variant(play=lambda self, action: None), r"no action makes.*super\(\)\.play"),
    "capitals": (
        variant(actions=("Up", "Down", "wait"), play=lambda self, action: self.earn("win", action)),
        "nothing ever moves.*lower case",
    ),
    "report writes": (
        variant(report=lambda self, sheet: sheet.put("x", self.dungeon.dice.below(2))),
        r"report\(\) or add_info\(\) changes the game",
    ),
    "habit": (
        variant(play=ends_as_in_gymnasium),
        r"nothing reads the attribute terminated. Call win",
    ),
    "figure for a method": (showing(Enemy, attack=2), "attack is a method: set base_attack"),
    "update": (variant(update=lambda self: None), r"at each step in play\(action\)"),
    "no direction": (Compass, "no action makes.*named up, down, left and right"),
    "intent": (LosesItsIntent, r"no action makes.*play_turn\(direction\)"),
    "step": (variant(step=lambda self, action: 0.0), r"Variant\.step is the engine's.*play\("),
    "reset": (
        variant(reset=Yard.reset),
        r"Variant\.reset is the engine's.*begin\(",
    ),
    "unknown figure": (
        showing(Enemy, base_damage=5),
        "uses only base_attack, base_defence, base_h",
    ),
    "reward": (variant(Rewarding), r"nothing reads Rewarding\.reward\. Did you mean rewards"),
    "reward term": (variant(rewards={"deaths": -1}), "term 'deaths'. Did you mean 'death'"),
    "step limit": (variant(max_episode_steps=10), "Pass max_episode_steps= to register_game"),
    "view": (variant(view="full"), "Pass view= to register_game"),
    "keyword": (variant(size=9), "Pass size= to register_game"),
    "misspelt hook": (showing(on_entre=lambda self, creature: None), "Did you mean on_enter"),
    "invented hook": (showing(on_touch=lambda self: None), "only on_bump, on_enter, on_leave"),
    "solid item": (showing(Item, solid=True), r"Variant\.solid.*only in a subclass of Tile"),
}


@pytest.fixture(autouse=True)
def _short_episodes(monkeypatch):
    """These mistakes all show within a few steps."""
    monkeypatch.setattr("ninja_env.envs.checker.playing._STEPS", 12)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_explained(name):
    game, explanation = MISTAKES[name]
    register_game(TASK, game)
    with pytest.raises(SettingError, match=explanation):
        check_game(TASK)


def test_a_term_that_is_paid_may_look_like_another():
    def play(self, action):
        Yard.play(self, action)
        self.earn("wins")

    register_game(TASK, variant(play=play, rewards={"wins": 0.1}))
    assert check_game(TASK) is None


BROKEN_MODULE = """
from ninja_env import register_game
from ninja_env.engine import Item
from tasks.trials import TASK, Yard

class Gem(Item):
    name, sign = "gem", "*"

    def __init__(self):
        self.worth = 1

class Broken(Yard):
    pieces = (Gem,)
    {method}

register_game(TASK, Broken)
"""


@pytest.mark.parametrize(
    ("method", "explanation"),
    [
        ("def draw(self, level): level.dungeon.place(Gem(), (1, 1))", r"super\(\)\.__init__"),
        ("def begin(self, seed): self.dungeon.dice", r"call super\(\)\.begin\(seed\) before"),
        ("def reset(self): pass", r"set up an episode in begin\(seed\)"),
    ],
    ids=["init", "dungeon", "reset"],
)
def test_an_error_on_import_is_explained_and_keeps_its_cause(method, explanation):
    Path("broken.py").write_text(BROKEN_MODULE.format(method=method), encoding="utf-8")
    with pytest.raises(SettingError, match=explanation) as caught:
        check_game(f"broken:{TASK}")
    assert isinstance(caught.value.__cause__, AttributeError | TypeError)


class Boulder(Item):
    name, sign = "boulder", "o"
    opaque, speed, base_health, weight = True, 2, 3, 40


def burden(piece):
    return getattr(piece, "speed", 0)


class Quarry(Yard):
    """It reads its own names in a comprehension, a property and a function, or has no need to."""

    pieces = (Boulder,)
    action, author, view = "lift", "Ann", "full"

    @property
    def task(self):
        return self.action

    def report(self, sheet):
        sheet.put("load", sum(kind.opaque / kind.base_health for kind in self.pieces))


def test_a_stat_may_count_on_the_step_limit():
    def report(self, sheet):
        sheet.put("time", self.steps / 6)

    register_game(TASK, variant(report=report), max_episode_steps=6)
    assert check_game(TASK) is None


def walk_right(self, action):
    self.play_turn(RIGHT)


@pytest.mark.parametrize(
    "game", [Quarry, variant(actions=("forward",), play=walk_right)], ids=["names", "one action"]
)
def test_an_unusual_game_raises_no_alarm(game):
    register_game(TASK, game, view=Quarry.view)
    assert check_game(TASK) is None


def test_a_split_that_cannot_be_drawn_is_found():
    def draw(self, level):
        Yard.draw(self, level)
        if level.split == "test":
            level.retry()

    register_game(TASK, variant(draw=draw))
    with pytest.raises(SettingError, match=r"called level\.retry"):
        check_game(TASK)


def test_it_checks_with_the_keywords_given():
    def play(self, action):
        Yard.play(self, action)
        self.luck = self.rules["wild"] and random.random()

    register_game(TASK, variant(keywords={"wild": Keyword(False)}, play=play))
    assert check_game(TASK) is None
    assert check_game(TASK, level="@..", obs_mode="pixels", split="test") is None
    with pytest.raises(SettingError, match="global generator"):
        check_game(TASK, wild=True)


@pytest.mark.parametrize(
    ("play", "error"),
    [(lambda self, action: 1 / 0, ZeroDivisionError), (lambda self, action: list(3), TypeError)],
)
def test_an_error_in_the_game_is_passed_on(play, error):
    register_game(TASK, variant(play=play))
    with pytest.raises(error):
        check_game(TASK)
