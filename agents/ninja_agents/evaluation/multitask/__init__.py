"""Evaluating on several tasks: the values of a sweep, or the ids of a suite."""

from ninja_agents.evaluation.multitask.planning import plan_tasks
from ninja_agents.evaluation.multitask.results import MultiTaskEvaluation
from ninja_agents.evaluation.multitask.tasks import Suite, Sweep, tasks_for
