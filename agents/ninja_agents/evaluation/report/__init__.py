"""``report.html``: one page that needs no other file and no network."""

from ninja_agents.evaluation.report.figures import figures_of, mean_curve
from ninja_agents.evaluation.report.page import render_feedback, render_report, render_tasks
