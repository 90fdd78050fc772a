"""A session of ``ninja-env play`` whose clock moves only when it is told to."""

import math

from ninja_agents import load
from ninja_env.app.session import Session, SessionFiles
from ninja_env.cli.review import review
from ninja_env.engine import DIRECTION_NAMES
from ninja_env.envs import NinjaEnv
from ninja_env.ui import KeyPressed, KeyReleased


class Sitting:
    def __init__(self, env_id, seed, save=None, **keywords):
        self.now = 0.0
        self.env = NinjaEnv(env_id, render_mode="human", **keywords)
        self.game, self.panel = self.env.game, self.env.renderer.panel
        self.files = SessionFiles(env_id, keywords, record=None, save=save)
        self.session = Session(self.env, seed, self.files, review, lambda: self.now)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.env.close()

    def tap(self, *keys):
        for key in keys:
            self.session.handle(KeyPressed(key)).handle(KeyReleased(key))

    def press(self, actions):
        self.tap(*(DIRECTION_NAMES[action] for action in actions))

    def wait(self, seconds=math.inf):
        """Let time pass as the loop would, by default until nothing more is due."""
        end = self.now + seconds
        while self.now + self.session.time_left() < end:
            self.now += self.session.time_left() + 1e-9
            self.session.advance()
            if (save := self.files.save) is not None and save._writing is not None:
                save._writing.exception()
        self.now = end if end < math.inf else self.now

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
