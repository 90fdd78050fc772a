"""Filling in the templates of this folder."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ninja_agents.evaluation import tables
from ninja_agents.evaluation.conditions import OBSERVATION_KEYWORDS
from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.methods import group_runs
from ninja_agents.evaluation.replays import (
    ReplayFolder,
    asked_settings,
    trial_command,
    watch_command,
)
from ninja_agents.evaluation.report.failures import (
    costliest_moves,
    film,
    why_no_films,
    worst_failures,
)
from ninja_agents.evaluation.report.figures import Figures, figures_of
from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import AgentSummary, Summary
from ninja_agents.plots import png_of
from ninja_env.engine import WON
from ninja_env.envs import ninja_env_of
from ninja_env.files import printable

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation, MultiTaskEvaluation

FILMED_STEPS = 20


class _Contender(NamedTuple):
    """A method, or an agent that belongs to none, with the mean of its measure."""

    name: str
    value: float
    ci: Interval | None
    runs: Sequence[AgentSummary]

    @property
    def built_in(self) -> bool:
        return all(run.built_in for run in self.runs)

    @property
    def privileged(self) -> bool:
        return any(run.privileged for run in self.runs)


def render_report(
    episodes: Evaluation,
    replays: ReplayFolder,
    figures: Figures,
    page: str = "page.html",
    **values: Any,
) -> str:
    """Return the page's HTML, and save the replays of the episodes that it shows."""
    summary = episodes.summary
    agents = {agent.name: agent for agent in summary.agents}
    groups = group_runs(episodes.sources).items()

    def card(row: Episode, first: int, last: int, **more: Any) -> dict[str, Any]:
        replay = None
        if replays.possible:
            replay = {"name": replays.path(row).name, "command": replays.command(row)}
            replay["json"] = replays.save(row).to_json()
        gif, command = film(episodes.conditions, row, first, last), watch_command(episodes, row)
        return {"row": row, "replay": replay, "watch_command": command, "gif": gif, **more}

    return _render(
        page,
        episodes,
        {name: [agents[run.name] for run in runs] for name, runs in groups},
        figures=figures,
        endings=_endings(summary),
        why_no_films=why_no_films(),
        filmed_steps=FILMED_STEPS,
        actions=ninja_env_of(episodes.conditions.make_env()).game.action_names(),
        mistakes=[
            card(row, row.costliest.step - 1, row.costliest.step - 1)
            for row in costliest_moves(episodes)
            if row.costliest
        ],
        failures={
            name: [card(x, x.steps - FILMED_STEPS, x.steps, won_by_others=n) for x, n in failures]
            for name, failures in worst_failures(episodes).items()
        },
        **values,
    )


def render_feedback(episodes: Evaluation, replays: ReplayFolder, file: str, note: str) -> str:
    """Return the page for the student whose agent is in ``file``, which is empty if none is."""
    is_loaded = not episodes.load_failures
    command = trial_command(episodes, file.rpartition("/")[2])
    values = {"is_loaded": is_loaded, "trial_command": command, "file": file, "note": note}
    figures = figures_of(episodes) if is_loaded else {}
    return render_report(episodes, replays, figures, "feedback.html", **values)


def render_tasks(results: MultiTaskEvaluation, figures: Figures) -> str:
    """Return the page of a sweep or a suite."""
    return _render("tasks.html", results, results.summary.runs, figures=figures)


def _render(
    page: str,
    results: Evaluation | MultiTaskEvaluation,
    runs: Mapping[str, Sequence[AgentSummary]],
    **values: Any,
) -> str:
    summary = results.summary
    first, *others = map(asked_settings, results.evaluations.values())
    templates = Environment(
        loader=PackageLoader("ninja_agents.evaluation.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(data_url=_data_url, describe_error=tables.describe_error, png=png_of)
    templates.globals.update(describe_observations=tables.describe_observations, rules_in=_rules_in)
    html = templates.get_template(page).render(
        **values,
        **_headline(summary, runs),
        summary=summary,
        measure=summary.measure,
        conditions=tables.describe_conditions(summary),
        asked_settings={k: x for k, x in first.items() if all(o.get(k) == x for o in others)},
        warnings=tables.warnings_of(summary),
        tables=tables.result_tables(summary),
        method_tables=tables.method_tables(summary),
        errors=tables.errors_of(summary),
    )
    return printable(html)


def _headline(
    summary: tables.AnySummary, runs: Mapping[str, Sequence[AgentSummary]]
) -> dict[str, Any]:
    """Return the user's best contender, and its leads over the next best and the best built-in."""
    means = {x.name: (x.measure_iqm.value, x.measure_iqm.ci) for x in summary.methods}
    differences = {}
    if isinstance(summary, Summary):
        means = {x.name: (x.measure, x.measure_ci) for x in summary.agents} | means
        for x in summary.comparisons:
            differences[x.first, x.second] = x.measure_difference, x.measure_difference_ci
    for pair in summary.method_comparisons:
        differences[pair.first, pair.second] = pair.iqm_difference.value, pair.iqm_difference.ci
    for (first, second), (lead, ci) in [*differences.items()]:
        differences[second, first] = 0 - lead, ci and (0 - ci[1], 0 - ci[0])  # 0 - 0.0 has no sign.
    measure, contenders = summary.measure, []
    for name, its in runs.items():
        mean = fmean(run.win_rate if measure.is_rate else run.measure for run in its)
        contenders.append(_Contender(name, *means.get(name, (mean, None)), its))
    subject, *others = sorted(contenders, key=lambda x: (x.built_in, -measure.sign * x.value))
    rivals: dict[bool, _Contender] = {}
    for other in (each for each in others if (subject.name, each.name) in differences):
        rivals.setdefault(other.built_in, other)
    leads = [(rival, *differences[subject.name, rival.name]) for rival in rivals.values()]
    return {"subject": subject, "leads": leads}


def _endings(summary: Summary) -> dict[str, dict[str, int]]:
    """Count each agent's wins, and its losses by cause, with the commonest cause first."""
    totals = sum((Counter(agent.causes) for agent in summary.agents), Counter[str]())
    return {
        agent.name: {
            WON: agent.outcomes[WON],
            **{cause: agent.causes.get(cause, 0) for cause, _ in totals.most_common()},
        }
        for agent in summary.agents
    }


def _rules_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the observation, which is not the same for every agent."""
    return {name: value for name, value in settings.items() if name not in OBSERVATION_KEYWORDS}


def _data_url(content: bytes | str, media_type: str) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{b64encode(raw).decode()}"
