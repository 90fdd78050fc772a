"""Filling in the templates of this folder."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ninja_agents.evaluation.conditions import OBSERVATION_KEYWORDS
from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.report import replays, tables
from ninja_agents.evaluation.report.figures import Figures, figures_of
from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import AgentSummary, Summary, group_runs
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
    runs: int
    built_in: bool
    privileged: bool


def render_report(
    evaluation: Evaluation,
    folder: replays.ReplayFolder,
    figures: Figures,
    page: str = "page.html",
    **values: Any,
) -> str:
    """Return the page's HTML, and save the replays of the episodes that it shows."""
    conditions, agents = evaluation.conditions, {x.name: x for x in evaluation.summary.agents}

    def card(row: Episode, first: int, last: int, **more: Any) -> dict[str, Any]:
        replay = None
        if folder.setup is not None:
            replay = {"name": folder.path(row).name, "command": folder.command(row)}
            replay["json"] = folder.save(row).to_json()
        more["gif"] = replays.film(conditions, row, first, last)
        more["watch_command"] = replays.watch_command(evaluation, row)
        return {"row": row, "replay": replay, **more}

    return _render(
        page,
        evaluation,
        {x: [agents[run.name] for run in its] for x, its in group_runs(evaluation.sources).items()},
        figures=figures,
        endings=_endings(evaluation.summary),
        why_no_films=replays.why_no_films(),
        filmed_steps=FILMED_STEPS,
        actions=ninja_env_of(conditions.make_env()).game.action_names(),
        mistakes=[card(x, step - 1, step - 1) for x, step in replays.costliest_moves(evaluation)],
        failures={
            name: [card(x, x.steps - FILMED_STEPS, x.steps, won_by_others=n) for x, n in failures]
            for name, failures in replays.worst_failures(evaluation).items()
        },
        **values,
    )


def render_feedback(evaluation: Evaluation, file: str, note: str) -> str:
    """Return the page for the student whose agent is in ``file``, which is empty if none is."""
    is_loaded = not evaluation.load_failures
    command = replays.trial_command(evaluation.conditions, file.rpartition("/")[2])
    values = {"is_loaded": is_loaded, "trial_command": command, "file": file, "note": note}
    figures = figures_of(evaluation) if is_loaded else {}
    folder = replays.ReplayFolder(evaluation, None, Path())  # The student saves them from the page.
    return render_report(evaluation, folder, figures, "feedback.html", **values)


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
    first, *others = (each.conditions.arguments for each in results.evaluations.values())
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
        kinds = all(run.built_in for run in its), any(run.privileged for run in its)
        contenders.append(_Contender(name, *means.get(name, (mean, None)), len(its), *kinds))
    subject, *others = sorted(contenders, key=lambda x: (x.built_in, -measure.sign * x.value))
    rivals: dict[bool, _Contender] = {}
    for other in (each for each in others if (subject.name, each.name) in differences):
        rivals.setdefault(other.built_in, other)
    leads = [(rival, *differences[subject.name, rival.name]) for rival in rivals.values()]
    return {"subject": subject, "leads": leads}


def _endings(summary: Summary) -> dict[str, dict[str, int]]:
    """Count each agent's wins, and its losses by cause, with the commonest cause first."""
    totals = sum((Counter(agent.causes) for agent in summary.agents), Counter[str]())
    losses = {cause: 0 for cause, _ in totals.most_common()}
    return {x.name: {WON: x.outcomes[WON], **losses, **x.causes} for x in summary.agents}


def _rules_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the observation, which is not the same for every agent."""
    return {name: value for name, value in settings.items() if name not in OBSERVATION_KEYWORDS}


def _data_url(content: bytes | str, media_type: str) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{b64encode(raw).decode()}"
