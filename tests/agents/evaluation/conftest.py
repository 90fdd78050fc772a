"""Stand-ins for trained agents."""

from dataclasses import dataclass

import pytest

from ninja_agents.agent_source import AgentSource
from ninja_agents.baselines import Beeline


@pytest.fixture(scope="session")
def clumsy():
    """Makes the source of a beeline that takes a share of its steps at random."""

    class Clumsy(Beeline):
        def choose(self, game):
            slips = self.rng.random() < self.slip
            return int(self.rng.integers(4)) if slips else super().choose(game)

    @dataclass(frozen=True, kw_only=True)
    class ClumsySource(AgentSource):
        slip: float

        def build(self, env):
            agent = Clumsy(env)
            agent.slip = self.slip
            return agent

    return lambda name, slip=0.3, **fields: ClumsySource(name=name, slip=slip, **fields)
