"""``report.html``: one page that needs no other file and no network."""

from ninja_agents.evaluation.report.figures import Figures, figures_of, method_figures
from ninja_agents.evaluation.report.headline import Contender, headline_of
from ninja_agents.evaluation.report.page import render_feedback, render_report
from ninja_agents.evaluation.report.templates import render
