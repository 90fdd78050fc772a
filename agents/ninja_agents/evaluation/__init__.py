"""Comparing agents on the same seeded episodes. docs/evaluation.md is the manual."""

from ninja_agents.evaluation.episode import Episode, Mistake
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.running import evaluate, has_regret
from ninja_agents.evaluation.seeds import checked_seeds

__all__ = ["Episode", "Evaluation", "Mistake", "evaluate"]
