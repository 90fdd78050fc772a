"""Trying out a task through its id: a text map, some key presses, and the map after them."""

import gymnasium as gym
import numpy as np

from maps import tidy
from ninja_env import register_game
from ninja_env.engine import Game, Keyword
from trajectories import COPIERS

TASK = "Mine/Task-v0"
ACTION_OF_KEY = {"U": "up", "D": "down", "L": "left", "R": "right", ".": "wait"}


class Yard(Game):
    """One room with the player somewhere in it."""

    actions = (*Game.actions, "wait")
    keywords = {"size": Keyword(7, low=5, high=31)}

    def draw(self, level):
        level.put_player(level.room(1, 1, level.width - 2, level.height - 2))


def variant(base=Yard, /, **members):
    return type("Variant", (base,), members)


def after_each_turn(change, base=Yard, /, **members):
    """A game that calls a function with itself at the end of each step."""

    def play(self, action):
        base.play(self, action)
        change(self)

    return variant(base, play=play, **members)


def make(game, **keywords):
    register_game(TASK, game)
    return gym.make(TASK, **keywords).unwrapped


class Trial:
    """An episode of a game class or of an id, with the whole map in view."""

    def __init__(self, game, level=None, seed=0, **keywords):
        keywords = {"view": "full", **keywords, **({"level": level} if level else {})}
        is_id = isinstance(game, str)
        self.env = gym.make(game, **keywords).unwrapped if is_id else make(game, **keywords)
        self.observation, self.info = self.env.reset(seed=seed)
        self.events = []

    @property
    def game(self):
        return self.env.game

    @property
    def dungeon(self):
        return self.env.dungeon

    @property
    def player(self):
        return self.dungeon.player

    @property
    def paid(self):
        """The terms that have paid anything, apart from the cost of each step."""
        totals = self.env.reward_totals
        return {term: round(total, 9) for term, total in totals.items() if total and term != "step"}

    @property
    def log(self):
        return [event.describe() for event in self.events]

    def do(self, *names):
        for name in names:
            action = self.env.layout.actions.index(name)
            self.observation, self.reward, self.over, _, self.info = self.env.step(action)
            self.events += self.dungeon.events
        return self

    def press(self, keys):
        return self.do(*[ACTION_OF_KEY[key] for key in keys])

    def shows(self, text):
        assert self.env.to_text() == tidy(text), "\n" + self.env.to_text()

    def cell(self, x, y=0):
        return self.dungeon.grid.cell_at((x, y))

    def tile(self, x, y=0):
        return self.dungeon.get_tile((x, y))

    def plane(self, name):
        """The points at which the last observation has a plane set."""
        grid = self.observation["grid"][self.env.layout.planes.index(name)]
        return [(x, y) for y, x in np.argwhere(grid).tolist()]


def restored(env):
    """Another env, brought to the same moment by a snapshot."""
    twin = gym.make(env.preset.id, **env.settings).unwrapped
    twin.restore(env.snapshot())
    return twin


TWINS = {**COPIERS, "snapshot": restored}
