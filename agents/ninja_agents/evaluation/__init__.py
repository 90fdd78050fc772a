"""Comparing agents on the same seeded episodes. docs/evaluation.md is the manual."""

from ninja_agents.evaluation.episode import Episode, Mistake
from ninja_agents.evaluation.evaluator import Evaluator, has_regret
from ninja_agents.evaluation.grading import Marks, find_submissions
from ninja_agents.evaluation.multitask import MultiTaskEvaluation, plan_tasks, tasks_for
from ninja_agents.evaluation.plan import Plan
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.running import evaluate
from ninja_agents.evaluation.seeds import checked_seeds

__all__ = ["Episode", "Evaluation", "Mistake", "MultiTaskEvaluation", "evaluate"]
