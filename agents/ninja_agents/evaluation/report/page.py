"""Filling in the page's template."""

from __future__ import annotations

from base64 import b64encode
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ninja_agents import plots
from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.replays import ReplayFolder, asked_settings, watch_command
from ninja_agents.evaluation.report.breakdowns import endings, win_rates_by_path_length
from ninja_agents.evaluation.report.failures import (
    Failure,
    costliest_moves,
    worst_failures,
)
from ninja_agents.evaluation.report.films import film, why_no_films
from ninja_agents.evaluation.summary import Summary
from ninja_agents.evaluation.tables import (
    describe_conditions,
    describe_error,
    summary_tables,
    warnings_of,
)
from ninja_env.envs import ninja_env_of

FILMED_STEPS = 20


def render_report(episodes: EpisodeTable, summary: Summary, replays: ReplayFolder) -> str:
    """Return the page's HTML, and save the replays of the episodes that it shows."""
    templates = Environment(
        loader=PackageLoader("ninja_agents.evaluation.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = _data_url
    templates.filters["describe_error"] = describe_error
    rates = [(agent.name, agent.win_rate, agent.win_rate_ci) for agent in summary.agents]
    by_length = win_rates_by_path_length(episodes)
    curves = {source.name: source.curve for source in episodes.sources}
    return templates.get_template("page.html").render(
        summary=summary,
        conditions=describe_conditions(summary),
        asked_settings=asked_settings(episodes),
        tables=summary_tables(summary),
        warnings=warnings_of(summary),
        endings=endings(summary),
        win_rates_png=plots.win_rates_png(rates),
        path_length_png=plots.path_length_png(by_length) if by_length else None,
        learning_png=plots.learning_curve_png(curves) if any(curves.values()) else None,
        why_no_films=why_no_films(),
        filmed_steps=FILMED_STEPS,
        actions=ninja_env_of(episodes.conditions.make_env()).layout.actions,
        mistakes=[_mistake_card(episodes, replays, row) for row in costliest_moves(episodes)],
        failures={
            name: [_failure_card(episodes, replays, failure) for failure in failures]
            for name, failures in worst_failures(episodes).items()
        },
    )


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


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
