"""`check_game` explains each kind of mistake that it claims to find."""

import itertools
import random

import numpy as np
import pytest

from ninja_env import SettingError, check_game, register_game
from ninja_env.engine import FloorTile, Keyword
from tasks.trials import TASK, Yard, known_bug, variant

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


def showing(**picture):
    return variant(pieces=(variant(FloorTile, name="rug", sign="r", **picture),))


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
    "nan stat": (
        variant(report=lambda self, sheet: sheet.put("odd", float("nan"))),
        "must be a finite number",
    ),
    "nan reward": (
        variant(play=lambda self, action: self.earn("win", float("nan"))),
        "the reward nan",
    ),
    "short masks": (variant(action_masks=lambda self: [True] * 4), "one for each of the 5 actions"),
    "empty masks": (variant(action_masks=lambda self: [False] * 5), "allow at least one"),
    "larger level": (Grows, r"larger than 7x7.*Override largest_map\(\)"),
    "class state": (CountsInTheClass, "two new envs with seed 0 differ in the observation"),
    "left over": (NeverStartsAfresh, r"a new env and a used one.*afresh in begin\(\)"),
    "global state": (CountsInAGlobal, "restored snapshot differ.*Keep all state in attributes"),
    "lambda": (KeepsALambda, "cannot be pickled.*Keep no lambda"),
    "info": (AddsToInfo, "the vector env differs from single envs.*`score_names`"),
    "shared level": (variant(draw=Yard.draw, checks_split=True), "this level is in two splits"),
    "sprite name": (showing(sprite="gemm"), "Did you mean 'gem'"),
    "sprite rows": (showing(sprite="kkkk " * 16), "16"),
    "icon": (showing(pixel_icon="kk kk"), "pixel_icon.*draw 8 rows of 8"),
}


@pytest.fixture(autouse=True)
def _short_episodes(monkeypatch):
    """These mistakes all show within a few steps."""
    monkeypatch.setattr("ninja_env.envs.checker._STEPS", 12)


UNEXPLAINED = {"short masks": known_bug("The checker plays with the masks before it checks them")}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=UNEXPLAINED.get(name, ())) for name in MISTAKES]
)
def test_a_mistake_is_explained(name):
    game, explanation = MISTAKES[name]
    register_game(TASK, game)
    with pytest.raises(SettingError, match=explanation):
        check_game(TASK)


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
        self.luck = self.rules["wild"] and random.random()

    register_game(TASK, variant(keywords={"wild": Keyword(False)}, play=play))
    assert check_game(TASK) is None
    assert check_game(TASK, level="@..", obs_mode="pixels", split="test") is None
    with pytest.raises(SettingError, match="global generator"):
        check_game(TASK, wild=True)


def test_an_error_in_the_game_is_passed_on():
    register_game(TASK, variant(play=lambda self, action: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        check_game(TASK)
