"""Stand-ins for agents."""

import sys
from functools import partial
from types import SimpleNamespace

import pytest

from ninja_agents.baselines import Beeline
from ninja_agents.mirror import hidden_seed
from ninja_agents.spec import AgentSpec
from ninja_env.envs import DEFAULT_ID, find_preset


@pytest.fixture(scope="session")
def clumsy():
    """Makes the spec of a beeline that takes a share of its steps at random."""

    class Clumsy(Beeline):
        def choose(self, game, slot):
            slips = self.rng.random() < self.slip
            return int(self.rng.integers(4)) if slips else super().choose(game)

    def build(slip, env):
        agent = Clumsy(env)
        agent.slip = slip
        return agent

    def spec(name, slip=0.3, method=None, **fields):
        record = method and SimpleNamespace(
            method=method,
            config={"seed": name},
            settings={},
            training={},
            needed_wrappers=[],
            suite={},
        )
        if record:
            record.preset, record.rules = lambda _: find_preset(DEFAULT_ID), lambda *_: {}
        return AgentSpec(name=name, factory=partial(build, slip), record=record, **fields)

    return spec


COUNTING = """
import sys

class Agent:
    def seed(self, seed):
        sys.note_seed(seed)
        self.action = seed % 4

    def __call__(self, obs):
        return self.action
"""


@pytest.fixture
def counting(tmp_path_factory, monkeypatch):
    """An agent's file that notes the seeds that it plays, and can be interrupted."""
    path, played = tmp_path_factory.mktemp("agent") / "counting.py", []
    path.write_text(COUNTING)

    def file(stop_after=None):
        def note_seed(seed):
            if len(played) == stop_after:
                raise KeyboardInterrupt
            played.append(next(each for each in range(1000) if hidden_seed(each) == seed))

        monkeypatch.setattr(sys, "note_seed", note_seed, raising=False)
        return path

    return SimpleNamespace(file=file, played=played)
