"""Grouping runs as methods, and comparing those."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile

import numpy as np

from ninja_agents.agent_source import AgentSource
from ninja_agents.evaluation import bootstrap
from ninja_agents.evaluation.bootstrap import Estimate, Profile, Scores
from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.statistics import Interval, wilson_interval


@dataclass(frozen=True)
class MethodSummary:
    """A method's runs, and the interquartile mean of their win rates with its intervals."""

    name: str
    runs: list[str]
    runs_per_task: int
    win_rate_iqm: float
    ci_over_runs: Interval | None
    ci_over_levels: Interval | None
    ci: Interval | None
    profile: Profile

    @classmethod
    def of_agent(cls, name: str, win_rate: float, ci: Interval) -> MethodSummary:
        """Describe an agent alone on one task as a method of one run."""
        profile = bootstrap.profile_of(Scores(np.array([[win_rate]]), None, True))
        return cls(name, [name], 1, win_rate, None, ci, ci, profile)

    @property
    def iqm(self) -> Estimate:
        return Estimate(self.win_rate_iqm, self.ci_over_runs, self.ci_over_levels, self.ci)


@dataclass(frozen=True)
class MethodComparison:
    """Two methods, of which ``first`` has the higher interquartile mean."""

    first: str
    second: str
    iqm_difference: Estimate
    probability_of_improvement: Estimate


def group_runs(sources: Sequence[AgentSource]) -> dict[str, list[AgentSource]]:
    """Return each method's runs by its name. An agent of no method is a method of one run."""
    groups: dict[tuple[str | None, str], dict[int | str, AgentSource]] = {}
    for source in sources:
        key = (source.method, source.name if source.method is None else "")
        run = source.name if source.training_seed is None else source.training_seed
        groups.setdefault(key, {}).setdefault(run, source)  # Copies of a run count once.
    agents = {source.name for source in sources}
    given = {source.method_name for source in sources}
    methods: dict[str, list[AgentSource]] = {}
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
    start = _shared_start(names)
    end = _shared_start([name[len(start) :][::-1] for name in names])[::-1]
    return f"{start}*{end}"


def _shared_start(names: list[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in shared)


def win_rate_of(runs: Sequence[Sequence[Episode]]) -> tuple[float, Interval | None]:
    """Return one run's win rate, or the interquartile mean of several, with its interval."""
    wins = np.array([[[row.won for row in rows]] for rows in runs])
    if len(runs) == 1:
        return float(wins.mean()), wilson_interval(int(wins.sum()), wins.size)
    iqm = bootstrap.estimate(bootstrap.interquartile_mean, *bootstrap.scores_of([(wins, True)]))
    return iqm.value, iqm.ci


def compare_methods(
    tasks: Sequence[EpisodeTable], *, single_runs: bool
) -> tuple[list[MethodSummary], list[MethodComparison]]:
    """Summarise the methods over some tasks, on each of which every method has all its runs.

    Without ``single_runs``, an agent alone is only compared with the methods of several runs.
    """
    groups = [group_runs(task.sources) for task in tasks]
    runs = {name: [group[name] for group in groups] for name in groups[0]}
    wanted = [name for name in runs if single_runs or len(groups[0][name]) > 1]
    if not wanted:
        return [], []
    scores = _scores(tasks, runs)
    methods = []
    for name in wanted:
        iqm = bootstrap.estimate(bootstrap.interquartile_mean, scores[name])
        names = list(dict.fromkeys(run.name for on_task in runs[name] for run in on_task))
        profile = bootstrap.profile_of(scores[name])
        figures = (iqm.value, iqm.ci_over_runs, iqm.ci_over_levels, iqm.ci)
        methods.append(MethodSummary(name, names, len(groups[0][name]), *figures, profile))
    ranking = sorted(scores, key=lambda name: -bootstrap.interquartile_mean(scores[name].values))
    return methods, [
        MethodComparison(
            first,
            second,
            bootstrap.estimate(bootstrap.iqm_difference, scores[first], scores[second]),
            bootstrap.estimate(bootstrap.probability_of_improvement, scores[first], scores[second]),
        )
        for first, second in combinations(ranking, 2)
        if first in wanted or second in wanted
    ]


def _scores(
    tasks: Sequence[EpisodeTable], runs: Mapping[str, list[list[AgentSource]]]
) -> dict[str, Scores]:
    methods = []
    for by_task in runs.values():
        wins = [
            [[row.won for row in task.rows_by_agent[run.name]] for run in on_task]
            for task, on_task in zip(tasks, by_task, strict=True)
        ]
        identities = {tuple((run.name, run.fingerprint) for run in each) for each in by_task}
        methods.append((np.array(wins).swapaxes(0, 1), len(identities) == 1))
    return dict(zip(runs, bootstrap.scores_of(methods), strict=True))
