"""Marking a class. docs/grading.md is the manual."""

from ninja_agents.evaluation.grading.marks import grade, write_example_class
