"""Scripted agents to compare against. Each game names its own, in `Game.baselines`."""

from ninja_agents.baselines.arena import ArenaPlanner, Turret
from ninja_agents.baselines.depths import DepthsPlanner
from ninja_agents.baselines.general import (
    Optimal,
    RandomAgent,
    SubgoalPlanner,
    baselines_for,
    find_baseline,
)
from ninja_agents.baselines.maze import Beeline, Explorer, Planner
from ninja_agents.baselines.sokoban import SokobanPlanner
