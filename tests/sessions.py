"""The window's drivers, with a keyboard and a clock that moves only when it is told to."""

import math

from ninja_agents import load
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.session import Session
from ninja_env.app.stack import App
from ninja_env.cli.review import review
from ninja_env.engine import DIRECTION_NAMES
from ninja_env.envs import NinjaEnv, ninja_env_of
from ninja_env.ui import Clicked, DisplayPanel, KeyPressed, KeyReleased, Row


def app_of(env, now=None):
    """An app in the env's own window."""
    app = App(ninja_env_of(env).renderer.panel)
    app.now = now or app.now
    return app


def open_play(env, seed, now=None, keep=None):
    app = app_of(env, now)
    app.open(KeyboardPlay(app, env, seed, keep=keep))
    return app.scenes[0]


def shown_after(driver, happening):
    driver.handle(happening)
    return driver.overlay()


class Desk:
    """Drives a ``driver``, which a subclass makes with `clock` for its time."""

    now = 0.0

    def clock(self):
        return self.now

    def tap(self, *keys):
        for key in keys:
            for happening in (KeyPressed(key), KeyReleased(key)):
                self.driver.handle(happening)
                self.driver = self.driver.app.scenes[0]  # The player may have taken over.

    def choose(self, label):
        self.driver.handle(Clicked(Row(self.labels.index(label))))

    def wait(self, seconds=math.inf):
        """Let time pass as the loop would, by default until nothing more is due."""
        end = self.now + seconds + 1e-6
        while self.now + self.driver.time_left() < end:
            self.now += self.driver.time_left() + 1e-9
            self.advance()
        self.now = end if end < math.inf else self.now

    def advance(self):
        self.driver.advance()

    @property
    def overlay(self):
        return self.driver.overlay()

    @property
    def labels(self):
        return [item.label for item in self.overlay.menu.items]


class Sitting(Desk):
    """A session of ``ninja-env play``."""

    def __init__(self, env_id, seed, save=None, **keywords):
        self.panel = DisplayPanel()
        self.app = App(self.panel)
        self.app.now = self.clock
        self.driver = Session(self.app, env_id, keywords, seed, (), review, None, save)
        self.env, self.game = self.driver.env, self.driver.game
        self.app.open(self.driver)

    def visit(self, *keys):
        """Press keys that may open other scenes, and return the overlay after each."""
        shown = []
        for key in keys:
            self.app.handle(KeyPressed(key))
            shown.append(self.app.scenes[-1].overlay())
        return shown

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.panel.close()

    def press(self, actions):
        self.tap(*(DIRECTION_NAMES[action] for action in actions))

    def advance(self):
        super().advance()
        if (save := self.driver._save_file) is not None and save._writing is not None:
            save._writing.exception()

    @property
    def log(self):
        return [line.text for line in self.panel.journal.lines]


def actions_of(agent_name, env_id, seed, **keywords):
    """What an agent does in an episode without a step limit."""
    env = NinjaEnv(env_id, **keywords)
    observation, _ = env.reset(seed=seed)
    agent, actions = load(agent_name, env), []
    agent.seed(seed)
    while not env.game.over:
        actions.append(int(agent.predict(observation)[0]))
        observation, *_ = env.step(actions[-1])
    return actions
