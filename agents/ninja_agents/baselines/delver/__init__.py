"""The scripted agent of the depths."""

from __future__ import annotations

from ninja_agents.baselines.delver.fighting import fight
from ninja_agents.baselines.delver.housekeeping import keep_house, trade
from ninja_agents.baselines.delver.roaming import roam
from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_env.games.depths import DepthsGame


class DepthsPlanner(ScriptedAgent):
    """Fights the mobs that hunt it, manages its backpack, clears the floor, and goes down."""

    def choose(self, game: DepthsGame) -> int:
        for concern in (fight, trade, keep_house):
            action = concern(game.hero)
            if action is not None:
                return action
        return roam(game)
