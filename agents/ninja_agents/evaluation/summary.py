"""The figures of an evaluation. Each class is a part of ``summary.json``, and computes itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, islice, takewhile
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ninja_agents.evaluation import statistics
from ninja_agents.evaluation.conditions import OBSERVATION_KEYWORDS, Conditions, LeftOut, Limits
from ninja_agents.evaluation.episode import ERROR, OUTCOMES, Episode
from ninja_agents.evaluation.people import UnfinishedPlayer
from ninja_agents.evaluation.seeds import format_seeds
from ninja_agents.evaluation.statistics import Estimate, Floats, Interval, MethodScores, estimate
from ninja_agents.measure import RATE, Measure
from ninja_agents.spec import AgentSpec
from ninja_agents.trained import maps_in
from ninja_env import __version__
from ninja_env.engine import ACHIEVEMENT_PREFIX
from ninja_env.envs import DISCRETE
from ninja_env.files import printable

if TYPE_CHECKING:
    from ninja_agents.evaluation.results import Evaluation, MultiTaskEvaluation

Rows: TypeAlias = Sequence[Episode]

FORMAT_VERSION = 2
"""The format version of ``summary.json``, and of the ``episodes.csv`` beside it."""
_MOST_ERRORS = 5
_REPEATS = "If they are one run, the method's intervals are too narrow: give each its own seed."


@dataclass(init=False)
class ErrorSummary:
    """The episodes of one agent that ended with the same error."""

    cause: str
    error: str
    count: int
    seeds: str

    def __init__(self, rows: Rows) -> None:
        self.cause, self.error = rows[0].cause, rows[0].error
        self.count, self.seeds = len(rows), format_seeds([row.seed for row in rows])


@dataclass(init=False)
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

    def __init__(
        self, spec: AgentSpec, rows: Rows, conditions: Conditions, settings: Mapping[str, Any]
    ) -> None:
        self.name, self.built_in, self.privileged = spec.name, spec.built_in, spec.privileged
        played = {**settings, **conditions.observation_for(spec)}
        shown = OBSERVATION_KEYWORDS if played["obs_mode"] != DISCRETE else ("obs_mode",)
        self.observation = dict(spec.screen or {x: played[x] for x in shown if played.get(x)})
        self.episodes = len(rows)

        wins = sum(row.won for row in rows)
        self.win_rate = wins / len(rows)
        self.win_rate_ci = statistics.wilson_interval(wins, len(rows))
        self.measure, self.measure_ci = measure_of([rows], conditions.measure)
        self.mean_return, self.mean_return_ci = _mean(_returns(rows))
        self.mean_steps = fmean(row.steps for row in rows)
        self.regret, self.regret_ci = _mean_regret(_regrets(rows), lowest=0)

        scores = {x: _mean([row.scores[x] for row in rows]) for x in rows[0].scores}
        earned = {x: scores.pop(x)[0] for x in [*scores] if x.startswith(ACHIEVEMENT_PREFIX)}
        self.mean_scores = {name: mean for name, (mean, _) in scores.items()}
        self.mean_scores_ci = {name: ci for name, (_, ci) in scores.items()}
        self.achievement_rates = {x.removeprefix(ACHIEVEMENT_PREFIX): earned[x] for x in earned}
        self.crafter_score = statistics.crafter_score([*earned.values()]) if earned else None

        self.outcomes = {**dict.fromkeys(OUTCOMES, 0), **Counter(row.outcome for row in rows)}
        self.causes = dict(Counter(row.cause for row in rows if not row.won).most_common())
        errors: dict[tuple[str, str], list[Episode]] = {}
        for row in (row for row in rows if row.outcome == ERROR):
            errors.setdefault((row.cause, row.error), []).append(row)
        self.errors = [*map(ErrorSummary, islice(errors.values(), _MOST_ERRORS))]
        self.tampered = sum(row.tampered for row in rows)

        self.model = dict(spec.model) if spec.model else None
        self.replies = sum(len(row.transcript) for row in rows) or None
        self.invalid_replies = self.replies and sum(row.invalid_replies for row in rows)
        self.invalid_regret = None
        if self.replies and self.regret is not None:
            self.invalid_regret = _mean([row.invalid_regret or 0 for row in rows])[0]

        overruled = [
            f"It plays with its own {x}={played[x]}, and not with {x}={settings.get(x)}."
            for x in OBSERVATION_KEYWORDS
            if x in conditions.settings and played.get(x) != settings.get(x)
        ]
        warnings = spec.warning, *overruled, *_held_out(spec, settings)
        self.warning = " ".join(filter(None, warnings))


@dataclass(init=False)
class Comparison:
    """The paired difference between two agents: ``first`` minus ``second``, seed by seed.

    ``only_first`` counts the seeds that ``first`` won and ``second`` lost, and ``only_second``
    counts the reverse. ``p_value`` is for the game's measure, and the `Summary` corrects it for the
    number of pairs as ``p_value_holm``.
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

    def __init__(self, first: Rows, second: Rows, measure: Measure) -> None:
        self.first, self.second = first[0].agent, second[0].agent
        wins, other_wins = (_values(rows, RATE) > 0 for rows in (first, second))
        self.win_rate_difference = int(wins.sum() - other_wins.sum()) / len(first)
        self.win_rate_difference_ci = statistics.paired_interval(wins, other_wins)
        self.only_first = int((wins & ~other_wins).sum())
        self.only_second = int((other_wins & ~wins).sum())
        leads = _values(first, measure) - _values(second, measure)
        if measure.is_rate:
            self.p_value = statistics.mcnemar_p_value(self.only_first, self.only_second)
        else:
            self.p_value = statistics.paired_t_p_value(leads)
        self.p_value_holm = self.p_value
        gains = _returns(first) - _returns(second)
        self.return_difference, self.return_difference_ci = _mean(gains)
        self.measure_difference, ci = _mean(leads)
        self.measure_difference_ci = self.win_rate_difference_ci if measure.is_rate else ci
        regrets = _regrets(first) - _regrets(second)
        self.regret_difference, self.regret_difference_ci = _mean_regret(regrets, lowest=-1)


@dataclass(init=False)
class LevelSummary:
    """Each agent's results, by name, on the seeds that picked one level of a ``level_set``."""

    index: int
    name: str
    episodes: int
    win_rate: dict[str, float]
    win_rate_ci: dict[str, Interval | None]
    mean_return: dict[str, float]
    mean_steps: dict[str, float]

    def __init__(self, index: int, name: str, played: Mapping[str, Rows]) -> None:
        self.index, self.name, self.episodes = index, name, len(next(iter(played.values())))
        rates = {agent: measure_of([rows], RATE) for agent, rows in played.items()}
        self.win_rate = {agent: rate for agent, (rate, _) in rates.items()}
        self.win_rate_ci = {agent: ci for agent, (_, ci) in rates.items()}
        self.mean_return = {agent: float(_returns(rows).mean()) for agent, rows in played.items()}
        self.mean_steps = {agent: fmean(x.steps for x in rows) for agent, rows in played.items()}


@dataclass(init=False)
class MethodSummary:
    """A method's runs, and the interquartile means of their win rates and of their measures."""

    name: str
    runs: list[str]
    runs_per_task: int
    win_rate_iqm: float
    ci_over_runs: Interval | None
    ci_over_levels: Interval | None
    ci: Interval | None
    profile: statistics.Profile
    measure_iqm: Estimate

    def __init__(
        self, name: str, runs: list[str], rates: MethodScores, rate: Estimate, measured: Estimate
    ) -> None:
        self.name, self.runs, self.runs_per_task = name, runs, len(rates.values)
        self.win_rate_iqm = rate.value
        self.ci_over_runs, self.ci_over_levels = rate.ci_over_runs, rate.ci_over_levels
        self.ci = rate.ci
        self.profile = statistics.profile_of(rates)
        self.measure_iqm = measured


@dataclass(init=False)
class MethodComparison:
    """Two methods by their measure, of which ``first`` has the better interquartile mean."""

    first: str
    second: str
    iqm_difference: Estimate
    probability_of_improvement: Estimate

    def __init__(self, pair: Mapping[str, MethodScores], measure: Measure) -> None:
        self.first, self.second = pair
        self.iqm_difference = estimate(statistics.iqm_difference, *pair.values())
        scores = [*pair.values()][:: measure.sign]
        self.probability_of_improvement = statistics.improvement_of(*scores)


@dataclass(init=False)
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
    left_out: list[LeftOut]

    def __init__(self, evaluation: Evaluation) -> None:
        conditions, rows = evaluation.conditions, evaluation.rows_by_agent
        settings, measure = conditions.all_settings(), conditions.measure
        agents = [AgentSummary(x, rows[x.name], conditions, settings) for x in evaluation.sources]
        _warn_of_repeats(evaluation, {agent.name: agent for agent in agents})
        ranked = [rows[x.name] for x in sorted(agents, key=lambda x: -measure.sign * x.measure)]
        optima = [row.optimum for row in ranked[0] if row.optimum is not None]
        shared = {
            name: value
            for name, value in agents[0].observation.items()
            if name in OBSERVATION_KEYWORDS
            and all(agent.observation.get(name) == value for agent in agents)
        }
        self.version, self.ninja_env_version = FORMAT_VERSION, __version__
        self.env_id, self.split = conditions.env_id, conditions.split
        self.seeds = format_seeds(evaluation.seeds)
        self.sampling = "greedy" if conditions.greedy else "sampled"
        self.isolation = conditions.limits
        self.max_episode_steps = conditions.step_limit
        self.settings, self.inherited = {**settings, **shared}, [*conditions.inherited]
        self.confidence, self.measure = statistics.CONFIDENCE, measure
        self.optimum = float(np.mean(optima)) if optima else None
        self.regret_asked = conditions.regret
        self.agents = agents
        self.comparisons = [Comparison(*pair, measure) for pair in combinations(ranked, 2)]
        corrected = statistics.holm_corrected([pair.p_value for pair in self.comparisons])
        for pair, p_value in zip(self.comparisons, corrected, strict=True):
            pair.p_value_holm = p_value
        self.methods, self.method_comparisons = _methods([evaluation], measure, single_runs=False)
        self.levels = _levels(evaluation, settings.get("level_set", ()))
        self.unfinished, self.left_out = [*evaluation.unfinished], [*evaluation.left_out]

    @property
    def compared_methods(self) -> list[MethodSummary]:
        """The ``methods``, and each agent that is compared with them as a method of one run."""
        alone = {name for pair in self.method_comparisons for name in (pair.first, pair.second)}
        methods = [*self.methods]
        for x in (agent for agent in self.agents if agent.name in alone):
            rates = MethodScores(np.array([[x.win_rate]]), None, True)
            rate = Estimate(x.win_rate, None, x.win_rate_ci, x.win_rate_ci)
            measured = Estimate(x.measure, None, x.measure_ci, x.measure_ci)
            methods.append(MethodSummary(x.name, [x.name], rates, rate, measured))
        return methods

    @property
    def by_task(self) -> dict[str, Summary]:
        """One env is a suite of one, whose task needs no name."""
        return {"": self}


@dataclass(init=False)
class TaskResult:
    """A method's win rate and measure on one task, or the interquartile means of its runs'."""

    runs: list[str]
    win_rate: float
    win_rate_ci: Interval | None
    measure: float
    measure_ci: Interval | None

    def __init__(self, runs: Sequence[Rows], measure: Measure) -> None:
        means = {each: measure_of(runs, each) for each in {RATE, measure}}
        self.runs = [rows[0].agent for rows in runs]
        self.win_rate, self.win_rate_ci = means[RATE]
        self.measure, self.measure_ci = means[measure]


@dataclass(init=False)
class TaskSummary:
    """Each method's result on one task, and the summary that the task alone would have."""

    name: str
    values: dict[str, float | str]
    results: dict[str, TaskResult]
    summary: Summary

    def __init__(self, evaluation: Evaluation, measure: Measure) -> None:
        self.name, self.values = evaluation.conditions.task.name, evaluation.conditions.task.values
        self.results = {x: TaskResult(runs, measure) for x, runs in runs_in(evaluation).items()}
        self.summary = evaluation.summary

    @property
    def value(self) -> float | str:
        """What stands for it on a plot's axis."""
        return next(iter(self.values.values()))

    def runs_of(self, method: str) -> list[AgentSummary]:
        names = self.results[method].runs if method in self.results else []
        return [agent for agent in self.summary.agents if agent.name in names]


@dataclass(init=False)
class MultiTaskSummary:
    """Every task's figures and, for a suite, those of the methods over the ``pooled_tasks``."""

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

    def __init__(self, results: MultiTaskEvaluation) -> None:
        played = [*results.evaluations.values()]
        measures = [each.conditions.measure for each in played]
        # Games have only the win rate in common, so a suite has that.
        if results.sweep is None or len({(each.name, each.sign) for each in measures}) > 1:
            measures = [RATE] * len(played)
        self.version, self.ninja_env_version = FORMAT_VERSION, __version__
        self.sweep, self.suite = results.sweep, results.suite
        self.seeds, self.measure = played[0].summary.seeds, measures[-1]
        self.tasks = [*map(TaskSummary, played, measures)]
        # A mean over the values of a sweep would say more about them than about the methods.
        self.pooled_tasks = [] if self.suite is None else self._complete_tasks()
        pooled = [results.evaluations[name] for name in self.pooled_tasks]
        self.methods, self.method_comparisons = _methods(pooled, RATE, single_runs=True)
        self.left_out = results.left_out

    def _complete_tasks(self) -> list[str]:
        """Return the tasks on which every method has as many runs as it has on any."""
        most = self.runs_per_task.items()
        return [x.name for x in self.tasks if all(len(x.runs_of(name)) == n for name, n in most)]

    @property
    def runs(self) -> dict[str, list[AgentSummary]]:
        """Each method's runs on all the tasks."""
        names = dict.fromkeys(name for task in self.tasks for name in task.results)
        return {name: [run for task in self.tasks for run in task.runs_of(name)] for name in names}

    @property
    def runs_per_task(self) -> dict[str, int]:
        return {name: max(len(task.runs_of(name)) for task in self.tasks) for name in self.runs}

    @property
    def compared_methods(self) -> list[MethodSummary]:
        return self.methods

    @property
    def by_task(self) -> dict[str, Summary]:
        return {task.name: task.summary for task in self.tasks}


def group_runs(specs: Sequence[AgentSpec]) -> dict[str, list[AgentSpec]]:
    """Return each method's runs by its name. An agent of no method is a method of one run."""
    groups: dict[tuple[str, str, str], dict[str, AgentSpec]] = {}
    for spec in specs:
        key, run = (spec.method_name or "", "", "" if spec.method_name else spec.name), spec.name
        if not spec.method_name and spec.record and spec.record.method:
            key, run = ("", spec.record.method, ""), str(spec.record.config.get("seed"))
        groups.setdefault(key, {}).setdefault(run, spec)  # Copies of a run count once.
    agents = {spec.name for spec in specs}
    given = {spec.method_name for spec in specs}
    methods: dict[str, list[AgentSpec]] = {}
    for group in groups.values():
        first, *others = runs = list(group.values())
        name = first.name
        if others:
            name = first.method_name or _pattern_of([run.name for run in runs])
            if name in {"*", *agents, *methods, *(given - {first.method_name})}:
                name = f"{first.name} and {len(others)} more"
        methods[name] = runs
    return methods


def _pattern_of(names: list[str]) -> str:
    start = _common_start(names)
    end = _common_start([name[len(start) :][::-1] for name in names])[::-1]
    return f"{start}*{end}"


def _common_start(texts: list[str]) -> str:
    alike = takewhile(lambda letters: len({*letters}) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in alike)


def runs_in(evaluation: Evaluation) -> dict[str, list[Rows]]:
    """Return the episodes of each method's runs."""
    groups = group_runs(evaluation.sources).items()
    return {name: [evaluation.rows_by_agent[run.name] for run in runs] for name, runs in groups}


def measure_of(runs: Sequence[Rows], measure: Measure) -> tuple[float, Interval | None]:
    """Return one run's mean, or the interquartile mean of several, with its interval."""
    values = np.array([_values(rows, measure) for rows in runs])
    if len(runs) > 1:
        (scores,) = statistics.scores_of([(values[:, None], True)], measure.is_rate)
        iqm = estimate(statistics.interquartile_mean, scores)
        return iqm.value, iqm.ci
    if measure.is_rate:
        return float(values.mean()), statistics.wilson_interval(int(values.sum()), values.size)
    return _mean(values[0])


def _methods(
    tasks: Sequence[Evaluation], measure: Measure, *, single_runs: bool
) -> tuple[list[MethodSummary], list[MethodComparison]]:
    """Summarise the methods over some tasks, on each of which every method has all its runs.

    Without ``single_runs``, an agent alone is only compared with the methods of several runs.
    """
    groups = [group_runs(task.sources) for task in tasks]
    runs = {name: [group[name] for group in groups] for name in (groups[0] if groups else ())}
    wanted = [name for name in runs if single_runs or len(groups[0][name]) > 1]
    if not wanted:
        return [], []

    def scores_by(kind: Measure) -> dict[str, MethodScores]:
        methods = []
        for by_task in runs.values():
            values = [
                [_values(task.rows_by_agent[run.name], kind) for run in on_task]
                for task, on_task in zip(tasks, by_task, strict=True)
            ]
            identities = {tuple((run.name, run.fingerprint) for run in each) for each in by_task}
            methods.append((np.array(values).swapaxes(0, 1), len(identities) == 1))
        return dict(zip(runs, statistics.scores_of(methods, kind.is_rate), strict=True))

    rates, iqm = scores_by(RATE), statistics.interquartile_mean
    scores, summaries = rates if measure.is_rate else scores_by(measure), []
    for name in wanted:
        names = list(dict.fromkeys(run.name for on_task in runs[name] for run in on_task))
        estimates = estimate(iqm, rates[name]), estimate(iqm, scores[name])
        summaries.append(MethodSummary(name, names, rates[name], *estimates))
    ranking = sorted(scores, key=lambda name: -measure.sign * iqm(scores[name].values))
    pairs = (pair for pair in combinations(ranking, 2) if {*pair} & {*wanted})
    return summaries, [MethodComparison({x: scores[x] for x in pair}, measure) for pair in pairs]


def _levels(evaluation: Evaluation, maps: Sequence[str]) -> list[LevelSummary]:
    played: dict[int, dict[str, list[Episode]]] = {}
    for row in evaluation.rows:
        if row.level is not None:
            played.setdefault(row.level, {}).setdefault(row.agent, []).append(row)

    def name_of(index: int) -> str:
        recorded = (x.record.map_name(maps[index]) for x in evaluation.sources if x.record)
        given = evaluation.conditions.level_names[index : index + 1]
        return printable(next(filter(None, (*given, *recorded)), ""))

    return [LevelSummary(index, name_of(index), played[index]) for index in sorted(played)]


def _warn_of_repeats(evaluation: Evaluation, agents: Mapping[str, AgentSummary]) -> None:
    """Loading is seeded, so the runs of a learner that sets no seed come out the same."""
    for runs in runs_in(evaluation).values():
        for first, later in combinations(runs, 2):
            agent = agents[later[0].agent]
            is_same = all(x.actions == y.actions for x, y in zip(first, later, strict=True))
            if is_same and any(x.actions for x in first) and _REPEATS not in agent.warning:
                repeat = f"It made just the moves of {first[0].agent}. {_REPEATS}"
                agent.warning = f"{agent.warning} {repeat}".strip()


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


def _mean(values: Floats | Sequence[float]) -> tuple[float, Interval | None]:
    array = np.asarray(values, np.float64)
    return float(array.mean()), statistics.mean_interval(array)


def _mean_regret(values: Floats, lowest: int) -> tuple[float | None, Interval | None]:
    """It estimates a difference of win rates, though one episode's regret can be more than 1."""
    if len(values) < 2:
        return _mean(values) if len(values) else (None, None)
    mean, interval = _mean(values)
    return mean, statistics.widened(interval, mean, len(values), lowest)


def _values(rows: Rows, measure: Measure) -> Floats:
    return np.array([measure.of(row.won, row.scores) for row in rows], np.float64)


def _returns(rows: Rows) -> Floats:
    return np.array([row.total_reward for row in rows], np.float64)


def _regrets(rows: Rows) -> Floats:
    """Either all the episodes of an evaluation have one, or none has."""
    return np.array([row.regret for row in rows if row.regret is not None], np.float64)
