"""Comparing agents on the same seeded episodes. docs/evaluation.md is the manual."""

from ninja_agents.evaluation.curves import plot_runs
from ninja_agents.evaluation.episode import Episode, Mistake
from ninja_agents.evaluation.grading import grade, write_example_class
from ninja_agents.evaluation.planning import AgentWarning
from ninja_agents.evaluation.results import Evaluation, MultiTaskEvaluation
from ninja_agents.evaluation.running import evaluate
from ninja_agents.evaluation.seeds import checked_seeds

__all__ = ["Episode", "Evaluation", "Mistake", "MultiTaskEvaluation", "evaluate", "plot_runs"]
