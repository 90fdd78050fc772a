"""Filling in the page's template."""

from __future__ import annotations

from typing import Any

from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.methods import group_runs
from ninja_agents.evaluation.replays import (
    ReplayFolder,
    asked_settings,
    trial_command,
    watch_command,
)
from ninja_agents.evaluation.report.breakdowns import endings
from ninja_agents.evaluation.report.failures import (
    Failure,
    costliest_moves,
    worst_failures,
)
from ninja_agents.evaluation.report.figures import Figures, figures_of
from ninja_agents.evaluation.report.films import film, why_no_films
from ninja_agents.evaluation.report.headline import Contender, headline_of
from ninja_agents.evaluation.report.templates import render
from ninja_agents.evaluation.summary import Summary
from ninja_agents.evaluation.tables import (
    agent_tables,
    describe_conditions,
    method_tables,
    warnings_of,
)
from ninja_env.envs import ninja_env_of

FILMED_STEPS = 20


def render_report(
    episodes: EpisodeTable, summary: Summary, replays: ReplayFolder, figures: Figures | None = None
) -> str:
    """Return the page's HTML, and save the replays of the episodes that it shows."""
    return _page("page.html", episodes, summary, replays, figures or figures_of(episodes, summary))


def render_feedback(episodes: EpisodeTable, summary: Summary, replays: ReplayFolder) -> str:
    """Return the page about one agent that is written for the student who handed it in."""
    figures = figures_of(episodes, summary)
    values = {"load_failures": episodes.load_failures, "trial_command": trial_command(episodes)}
    return _page("feedback.html", episodes, summary, replays, figures, **values)


def _page(
    template: str,
    episodes: EpisodeTable,
    summary: Summary,
    replays: ReplayFolder,
    figures: Figures,
    **values: Any,
) -> str:
    contenders = _contenders(episodes, summary)
    return render(
        template,
        **values,
        summary=summary,
        conditions=describe_conditions(summary),
        asked_settings=asked_settings(episodes),
        headline=headline_of(contenders, summary.method_comparisons, summary.comparisons),
        tables=agent_tables(summary),
        method_tables=method_tables(
            summary.compared_methods, summary.method_comparisons, summary.agents
        ),
        warnings=warnings_of(summary),
        endings=endings(summary),
        figures=figures,
        why_no_films=why_no_films(),
        filmed_steps=FILMED_STEPS,
        actions=ninja_env_of(episodes.conditions.make_env()).layout.actions,
        mistakes=[_mistake_card(episodes, replays, row) for row in costliest_moves(episodes)],
        failures={
            name: [_failure_card(episodes, replays, failure) for failure in failures]
            for name, failures in worst_failures(episodes).items()
        },
    )


def _contenders(episodes: EpisodeTable, summary: Summary) -> list[Contender]:
    agents = {agent.name: agent for agent in summary.agents}
    rates = {
        **{name: (agent.win_rate, agent.win_rate_ci) for name, agent in agents.items()},
        **{method.name: (method.win_rate_iqm, method.ci) for method in summary.methods},
    }
    return [
        Contender(name, *rates[name], [agents[run.name] for run in runs])
        for name, runs in group_runs(episodes.sources).items()
    ]


def _failure_card(
    episodes: EpisodeTable, replays: ReplayFolder, failure: Failure
) -> dict[str, Any]:
    row = failure.row
    gif = film(episodes.conditions, row, row.steps - FILMED_STEPS, row.steps)
    return {**_card(episodes, replays, row), "gif": gif, "won_by_others": failure.won_by_others}


def _mistake_card(episodes: EpisodeTable, replays: ReplayFolder, row: Episode) -> dict[str, Any]:
    assert row.costliest is not None
    before = row.costliest.step - 1
    return {
        **_card(episodes, replays, row),
        "gif": film(episodes.conditions, row, before, before),
    }


def _card(episodes: EpisodeTable, replays: ReplayFolder, row: Episode) -> dict[str, Any]:
    replay = None
    if replays.possible:
        replay = {
            "name": replays.path(row).name,
            "json": replays.save(row).to_json().encode(),
            "command": replays.command(row),
        }
    return {"row": row, "replay": replay, "watch_command": watch_command(episodes, row)}
