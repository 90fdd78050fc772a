"""Scripted agents to compare against. Each game names its own, in `Game.baselines`."""

from ninja_agents.baselines.arena import ArenaPlanner, Turret
from ninja_agents.baselines.beeline import Beeline
from ninja_agents.baselines.delver import DepthsPlanner
from ninja_agents.baselines.explorer import Explorer
from ninja_agents.baselines.lookup import Baseline, baselines_for, find_baseline
from ninja_agents.baselines.optimal import Optimal
from ninja_agents.baselines.planner import CampaignPlanner, Planner
from ninja_agents.baselines.subgoals import SubgoalPlanner
from ninja_agents.baselines.uniform import RandomAgent
