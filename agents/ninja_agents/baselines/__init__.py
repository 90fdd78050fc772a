"""Scripted agents to compare against."""

from ninja_agents.agent import Agent
from ninja_agents.baselines.arena import ArenaPlanner, Turret
from ninja_agents.baselines.beeline import Beeline
from ninja_agents.baselines.delver import DepthsPlanner
from ninja_agents.baselines.explorer import Explorer
from ninja_agents.baselines.optimal import Optimal
from ninja_agents.baselines.planner import CampaignPlanner, Planner
from ninja_agents.baselines.uniform import RandomAgent
from ninja_env.engine import Game
from ninja_env.games.arena import ArenaGame
from ninja_env.games.depths import DepthsGame
from ninja_env.games.maze import CampaignGame, FogGame, MazeGame, TinyGame

_BASELINES: dict[type[Game], dict[str, type[Agent]]] = {
    Game: {"random": RandomAgent},
    MazeGame: {"beeline": Beeline, "planner": Planner},
    TinyGame: {"optimal": Optimal},
    CampaignGame: {"planner": CampaignPlanner},
    ArenaGame: {"turret": Turret, "planner": ArenaPlanner},
    DepthsGame: {"planner": DepthsPlanner},
    FogGame: {"explorer": Explorer},
}


def baselines_for(game: type[Game]) -> dict[str, type[Agent]]:
    """The scripted agents that can play a game, by name."""
    return {
        name: agent
        for base, agents in _BASELINES.items()
        if issubclass(game, base)
        for name, agent in agents.items()
    }


def find_baseline(name: str, game: type[Game]) -> type[Agent] | None:
    """One of those, or ``optimal`` for any maze, since it can play a small text level there."""
    if name == "optimal" and issubclass(game, MazeGame):
        return Optimal
    return baselines_for(game).get(name)
