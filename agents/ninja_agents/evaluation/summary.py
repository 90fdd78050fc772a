"""The figures of an evaluation. These classes are the layout of ``summary.json``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.evaluation import statistics
from ninja_agents.evaluation.conditions import OBSERVATION_KEYWORDS, Conditions, LeftOut, Limits
from ninja_agents.evaluation.episode import ERROR, OUTCOMES, Episode
from ninja_agents.evaluation.methods import (
    Estimate,
    MethodComparison,
    MethodScores,
    MethodSummary,
    compare_methods,
    group_runs,
    mean_of,
    profile_of,
    values_of,
)
from ninja_agents.evaluation.people import UnfinishedPlayer
from ninja_agents.evaluation.seeds import format_seeds
from ninja_agents.evaluation.statistics import Interval, Wins
from ninja_agents.measure import RATE, Measure
from ninja_agents.spec import AgentSpec
from ninja_agents.trained import maps_in
from ninja_env import __version__
from ninja_env.engine import ACHIEVEMENT_PREFIX
from ninja_env.envs import DISCRETE
from ninja_env.files import printable

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation, MultiTaskEvaluation

FORMAT_VERSION = 2
"""The format version of ``summary.json``, and of the ``episodes.csv`` beside it."""
_MOST_ERRORS = 5


@dataclass(frozen=True)
class ErrorSummary:
    """The episodes of one agent that ended with the same error."""

    cause: str
    error: str
    count: int
    seeds: str


@dataclass(frozen=True)
class AgentSummary:
    """One agent's results on all seeds. The intervals cover the variation in levels and dice."""

    name: str
    built_in: bool
    privileged: bool
    observation: dict[str, Any]
    episodes: int
    win_rate: float
    win_rate_ci: Interval
    measure: float
    measure_ci: Interval | None
    mean_return: float
    mean_return_ci: Interval | None
    mean_steps: float
    regret: float | None
    regret_ci: Interval | None
    mean_scores: dict[str, float]
    mean_scores_ci: dict[str, Interval | None]
    achievement_rates: dict[str, float]
    crafter_score: float | None
    outcomes: dict[str, int]
    causes: dict[str, int]
    errors: list[ErrorSummary]
    tampered: int
    model: dict[str, Any] | None
    replies: int | None
    invalid_replies: int | None
    invalid_regret: float | None
    warning: str


@dataclass(frozen=True)
class Comparison:
    """The paired difference between two agents: ``first`` minus ``second``, seed by seed.

    ``only_first`` counts the seeds that ``first`` won and ``second`` lost, and ``only_second``
    counts the reverse. ``p_value`` is for the game's measure, and ``p_value_holm`` is corrected for
    the number of pairs in the evaluation.
    """

    first: str
    second: str
    win_rate_difference: float
    win_rate_difference_ci: Interval
    only_first: int
    only_second: int
    p_value: float
    p_value_holm: float
    return_difference: float
    return_difference_ci: Interval | None
    measure_difference: float
    measure_difference_ci: Interval | None
    regret_difference: float | None
    regret_difference_ci: Interval | None


@dataclass(frozen=True)
class LevelSummary:
    """Each agent's results, by name, on the seeds that picked one level of a ``level_set``."""

    index: int
    name: str
    episodes: int
    win_rate: dict[str, float]
    win_rate_ci: dict[str, Interval | None]
    mean_return: dict[str, float]
    mean_steps: dict[str, float]


@dataclass(frozen=True)
class Summary:
    """What was evaluated, and every figure. Rates are fractions; Crafter's score is in percent."""

    version: int
    ninja_env_version: str
    env_id: str
    split: str
    seeds: str
    sampling: str
    isolation: Limits | None
    max_episode_steps: int
    settings: dict[str, Any]
    inherited: list[str]
    confidence: float
    measure: Measure
    optimum: float | None
    regret_asked: bool
    agents: list[AgentSummary]
    comparisons: list[Comparison]
    methods: list[MethodSummary]
    method_comparisons: list[MethodComparison]
    levels: list[LevelSummary]
    unfinished: list[UnfinishedPlayer]

    @property
    def compared_methods(self) -> list[MethodSummary]:
        """The ``methods``, and each agent that is compared with them as a method of one run."""
        alone = {name for pair in self.method_comparisons for name in (pair.first, pair.second)}
        methods = [*self.methods]
        for x in (agent for agent in self.agents if agent.name in alone):
            rate = x.win_rate, None, x.win_rate_ci, x.win_rate_ci
            profile = profile_of(MethodScores(np.array([[x.win_rate]]), None, True))
            measure = Estimate(x.measure, None, x.measure_ci, x.measure_ci)
            methods.append(MethodSummary(x.name, [x.name], 1, *rate, profile, measure))
        return methods

    @property
    def by_task(self) -> dict[str, Summary]:
        """One env is a suite of one, whose task needs no name."""
        return {"": self}


@dataclass(frozen=True)
class TaskResult:
    """A method's win rate and measure on one task, or the interquartile means of its runs'."""

    runs: list[str]
    win_rate: float
    win_rate_ci: Interval | None
    measure: float
    measure_ci: Interval | None


@dataclass(frozen=True)
class TaskSummary:
    """Each method's result on one task, and the summary that the task alone would have."""

    name: str
    values: dict[str, float | str]
    results: dict[str, TaskResult]
    summary: Summary

    @property
    def value(self) -> float | str:
        """What stands for it on a plot's axis."""
        return next(iter(self.values.values()))

    def runs_of(self, method: str) -> list[AgentSummary]:
        names = self.results[method].runs if method in self.results else []
        return [agent for agent in self.summary.agents if agent.name in names]


@dataclass(frozen=True)
class MultiTaskSummary:
    """Every task's figures and, for a suite, those of the methods over the ``pooled_tasks``.

    Attributes:
        measure: The game's in a sweep. Games have only the win rate in common, so a suite has that.
    """

    version: int
    ninja_env_version: str
    sweep: str | None
    suite: str | None
    seeds: str
    measure: Measure
    tasks: list[TaskSummary]
    pooled_tasks: list[str]
    methods: list[MethodSummary]
    method_comparisons: list[MethodComparison]
    left_out: list[LeftOut]

    @property
    def runs(self) -> dict[str, list[AgentSummary]]:
        """Each method's runs on all the tasks."""
        names = dict.fromkeys(name for task in self.tasks for name in task.results)
        return {name: [run for task in self.tasks for run in task.runs_of(name)] for name in names}

    @property
    def compared_methods(self) -> list[MethodSummary]:
        return self.methods

    @property
    def by_task(self) -> dict[str, Summary]:
        return {task.name: task.summary for task in self.tasks}


def summarise_tasks(results: MultiTaskEvaluation) -> MultiTaskSummary:
    evaluations, tasks = results.evaluations, []
    measures = {
        (x.conditions.measure.name, x.conditions.measure.sign) for x in evaluations.values()
    }
    is_shared = results.sweep is not None and len(measures) == 1
    for name, evaluation in evaluations.items():
        measure, figures = evaluation.conditions.measure if is_shared else RATE, {}
        for method, specs in group_runs(evaluation.sources).items():
            runs = {spec.name: evaluation.rows_by_agent[spec.name] for spec in specs}
            means = {each: mean_of([*runs.values()], each) for each in {RATE, measure}}
            figures[method] = TaskResult([*runs], *means[RATE], *means[measure])
        tasks.append(
            TaskSummary(name, evaluation.conditions.task.values, figures, evaluation.summary)
        )
    # A mean over the values of a sweep would say more about those values than about the methods.
    pooled = [] if results.suite is None else _complete_tasks(tasks)
    methods, comparisons = compare_methods([evaluations[x] for x in pooled], RATE, single_runs=True)
    return MultiTaskSummary(
        *(FORMAT_VERSION, __version__, results.sweep, results.suite, tasks[0].summary.seeds),
        *(measure, tasks, pooled, methods, comparisons),
        left_out=results.left_out,
    )


def _complete_tasks(tasks: list[TaskSummary]) -> list[str]:
    """Return the tasks on which every method has as many runs as it has on any."""
    counts = {
        task.name: Counter({name: len(result.runs) for name, result in task.results.items()})
        for task in tasks
    }
    most = Counter[str]()
    for count in counts.values():
        most |= count
    return [name for name, count in counts.items() if count == most]


def summarise(episodes: Evaluation) -> Summary:
    """Compute the summary of an evaluation's episodes."""
    conditions, measure = episodes.conditions, episodes.conditions.measure
    rows = episodes.rows_by_agent
    with conditions.make_env() as env:
        settings = env.get_wrapper_attr("settings")
    methods, method_comparisons = compare_methods([episodes], measure, single_runs=False)
    agents = [_summarise_agent(x, rows[x.name], conditions, settings) for x in episodes.sources]
    best_first = [x.name for x in sorted(agents, key=lambda agent: -measure.sign * agent.measure)]
    return Summary(
        version=FORMAT_VERSION,
        ninja_env_version=__version__,
        env_id=conditions.env_id,
        split=conditions.split,
        seeds=format_seeds(episodes.seeds),
        sampling="greedy" if conditions.greedy else "sampled",
        isolation=conditions.limits,
        max_episode_steps=conditions.step_limit,
        settings={**settings, **_shared_observation(agents)},
        inherited=[*conditions.inherited],
        confidence=statistics.CONFIDENCE,
        measure=measure,
        optimum=_mean(row.optimum for row in rows[best_first[0]]),
        regret_asked=conditions.regret,
        agents=agents,
        comparisons=_compare_all([rows[name] for name in best_first], measure),
        methods=methods,
        method_comparisons=method_comparisons,
        levels=_summarise_levels(episodes, settings.get("level_set", ())),
        unfinished=[*episodes.unfinished],
    )


def _summarise_levels(episodes: Evaluation, maps: Sequence[str]) -> list[LevelSummary]:
    played: dict[int, dict[str, list[Episode]]] = {}
    for row in episodes.rows:
        if row.level is not None:
            played.setdefault(row.level, {}).setdefault(row.agent, []).append(row)
    names, levels = episodes.conditions.level_names, []
    for index, by_agent in sorted(played.items()):
        pairs = by_agent.items()
        recorded = (x.record.map_name(maps[index]) for x in episodes.sources if x.record)
        levels.append(
            LevelSummary(
                index=index,
                name=printable(next(filter(None, (*names[index : index + 1], *recorded)), "")),
                episodes=len(next(iter(by_agent.values()))),
                win_rate={agent: mean_of([rows], RATE)[0] for agent, rows in pairs},
                win_rate_ci={agent: mean_of([rows], RATE)[1] for agent, rows in pairs},
                mean_return={agent: float(_returns(rows).mean()) for agent, rows in pairs},
                mean_steps={agent: fmean(row.steps for row in rows) for agent, rows in pairs},
            )
        )
    return levels


def _shared_observation(agents: Sequence[AgentSummary]) -> dict[str, Any]:
    """Return the keywords in which all the agents' observations agree."""
    return {
        name: value
        for name, value in agents[0].observation.items()
        if name in OBSERVATION_KEYWORDS
        and all(agent.observation.get(name) == value for agent in agents)
    }


def _summarise_agent(
    spec: AgentSpec, rows: Sequence[Episode], conditions: Conditions, settings: Mapping[str, Any]
) -> AgentSummary:
    played = {**settings, **conditions.observation_for(spec)}
    overruled = [
        f"It plays with its own {name}={played[name]}, and not with {name}={settings.get(name)}."
        for name in OBSERVATION_KEYWORDS
        if name in conditions.settings and played.get(name) != settings.get(name)
    ]
    shown = OBSERVATION_KEYWORDS if played["obs_mode"] != DISCRETE else ("obs_mode",)
    wins, (measure, measure_ci) = int(_wins(rows).sum()), mean_of([rows], conditions.measure)
    returns = _returns(rows)
    regrets = [row.regret for row in rows if row.regret is not None]
    outcomes = Counter(row.outcome for row in rows)
    replies = sum(len(row.transcript) for row in rows)
    scores = {name: np.array([row.scores[name] for row in rows], float) for name in rows[0].scores}
    rates = {
        name.removeprefix(ACHIEVEMENT_PREFIX): float(scores.pop(name).mean())
        for name in list(scores)
        if name.startswith(ACHIEVEMENT_PREFIX)
    }
    return AgentSummary(
        name=spec.name,
        built_in=spec.built_in,
        privileged=spec.privileged,
        observation=dict(spec.screen or {x: played[x] for x in shown if played.get(x)}),
        episodes=len(rows),
        win_rate=wins / len(rows),
        win_rate_ci=statistics.wilson_interval(wins, len(rows)),
        measure=measure,
        measure_ci=measure_ci,
        mean_return=float(returns.mean()),
        mean_return_ci=statistics.mean_interval(returns),
        mean_steps=sum(row.steps for row in rows) / len(rows),
        regret=_mean(regrets),
        regret_ci=statistics.share_interval(np.array(regrets)),
        mean_scores={name: float(values.mean()) for name, values in scores.items()},
        mean_scores_ci={name: statistics.mean_interval(values) for name, values in scores.items()},
        achievement_rates=rates,
        crafter_score=statistics.crafter_score([*rates.values()]) if rates else None,
        outcomes={
            outcome: outcomes[outcome] for outcome in (*OUTCOMES, *outcomes.keys() & {ERROR})
        },
        causes=dict(Counter(row.cause for row in rows if not row.won).most_common()),
        errors=_summarise_errors(rows),
        tampered=sum(row.tampered for row in rows),
        model=dict(spec.model) if spec.model else None,
        replies=replies or None,
        invalid_replies=sum(row.invalid_replies for row in rows) if replies else None,
        invalid_regret=_mean(x.invalid_regret or 0 for x in rows) if replies and regrets else None,
        warning=" ".join(filter(None, (spec.warning, *overruled, *_held_out(spec, settings)))),
    )


def _held_out(spec: AgentSpec, settings: Mapping[str, Any]) -> list[str]:
    if (record := spec.record) is None:
        return []
    maps, played = maps_in(record.settings), maps_in(settings)
    is_validation = bool(maps and played) and [maps[at] for at in record.validation_maps] == played
    if record.training.get("kept_as") == "best":  # These maps chose the weights.
        with suppress(KeyError, AttributeError, TypeError):  # An old or a damaged record
            tables = record.config["validate_on"].values()
            is_validation |= any({*played} & {*maps_in(each)} for each in tables)
    return ["It plays its own validation maps. Give other maps with --level."] * is_validation


def _summarise_errors(rows: Sequence[Episode]) -> list[ErrorSummary]:
    seeds: dict[tuple[str, str], list[int]] = {}
    for row in rows:
        if row.outcome == ERROR:
            seeds.setdefault((row.cause, row.error), []).append(row.seed)
    first = islice(seeds.items(), _MOST_ERRORS)
    return [ErrorSummary(*error, len(its), format_seeds(its)) for error, its in first]


def _compare_all(agents: Sequence[Sequence[Episode]], measure: Measure) -> list[Comparison]:
    pairs = [_compare(*pair, measure) for pair in combinations(agents, 2)]
    corrected = statistics.holm_corrected([pair.p_value for pair in pairs])
    return [replace(pair, p_value_holm=p) for pair, p in zip(pairs, corrected, strict=True)]


def _compare(first: Sequence[Episode], second: Sequence[Episode], measure: Measure) -> Comparison:
    first_wins, second_wins = _wins(first), _wins(second)
    only_first = int((first_wins & ~second_wins).sum())
    only_second = int((second_wins & ~first_wins).sum())
    win_rate_ci = statistics.paired_interval(first_wins, second_wins)
    leads = values_of(first, measure) - values_of(second, measure)
    p_value, lead_ci = statistics.paired_t_p_value(leads), statistics.mean_interval(leads)
    if measure.is_rate:
        p_value, lead_ci = statistics.mcnemar_p_value(only_first, only_second), win_rate_ci
    pairs = ((one.regret, other.regret) for one, other in zip(first, second, strict=True))
    regrets = [one - other for one, other in pairs if one is not None and other is not None]
    gains = _returns(first) - _returns(second)
    return Comparison(
        first=first[0].agent,
        second=second[0].agent,
        win_rate_difference=(only_first - only_second) / len(first),
        win_rate_difference_ci=win_rate_ci,
        only_first=only_first,
        only_second=only_second,
        p_value=p_value,
        p_value_holm=p_value,
        return_difference=float(gains.mean()),
        return_difference_ci=statistics.mean_interval(gains),
        measure_difference=float(leads.mean()),
        measure_difference_ci=lead_ci,
        regret_difference=_mean(regrets),
        regret_difference_ci=statistics.mean_interval(np.array(regrets)),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _wins(rows: Sequence[Episode]) -> Wins:
    return np.array([row.won for row in rows], np.bool_)


def _returns(rows: Sequence[Episode]) -> NDArray[np.float64]:
    return np.array([row.total_reward for row in rows], np.float64)
