"""Checking what an evaluation asks for, and sharing its episodes out among jobs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from ninja_agents.agent_source import AgentSource
from ninja_agents.evaluation.conditions import Conditions, Limits
from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.folder import ResultsFolder
from ninja_agents.evaluation.isolation import Spare, isolated
from ninja_agents.evaluation.journal import Journal, Played
from ninja_agents.evaluation.plan import Plan
from ninja_agents.evaluation.playing import Assignment, play_assignment
from ninja_agents.evaluation.progress import Progress
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.seeds import checked_seeds
from ninja_agents.evaluation.sources import Agents, find_source, list_entries
from ninja_agents.jobs import checked_workers, run_jobs
from ninja_env import SettingError
from ninja_env.envs import find_preset, ninja_env_of

# Several jobs for each worker balance slow agents against quick ones. More jobs than that would
# only rebuild the agents more often.
_JOBS_PER_WORKER = 4
_JOBS_ON_CLUSTER = 64
_FEWEST_SEEDS_PER_JOB = 10
_SEEDS_PER_SOLVING_JOB = 25


def has_regret(env_id: str) -> bool:
    """Whether an id's levels are meant to be solved."""
    return find_preset(env_id).game.measures_regret


@dataclass(frozen=True, kw_only=True)
class Evaluator:
    """The options of `evaluate`. It plans all that it is asked for before it plays any of it."""

    seeds: Iterable[int] | str = range(1000)
    split: str = "test"
    greedy: bool = False
    regret: bool = True
    workers: int = 1
    ray_address: str | None = None
    keep_going: bool = False
    isolate: bool = False
    move_seconds: float | None = None
    memory_mb: int | None = None
    working_folder: str | None = None
    progress: bool = False
    out: str | PathLike[str] | None = None
    resume: bool = False
    _spare: Spare = field(default_factory=Spare, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "seeds", checked_seeds(self.seeds))
        object.__setattr__(self, "workers", checked_workers(self.workers))
        if self.resume and self.out is None:
            raise SettingError("--resume needs the folder of the evaluation: add --out DIR.")
        if self._stated_limits and not self.isolate:
            flag = next(iter(self._stated_limits)).replace("_", "-")
            raise SettingError(f"--{flag} can only limit an isolated agent: add --isolate.")
        if self.out is not None:
            ResultsFolder(Path(self.out)).require_writable()

    @property
    def _stated_limits(self) -> dict[str, Any]:
        limits = {"move_seconds": self.move_seconds, "memory_mb": self.memory_mb}
        return {name: value for name, value in limits.items() if value is not None}

    def plan(
        self,
        agents: Agents,
        env_id: str,
        settings: Mapping[str, Any] | None,
        *,
        split: str | None = None,
        keep_going: bool = False,
    ) -> Plan:
        """Check the settings, and load the agents. The keywords hold for this plan alone."""
        conditions = Conditions(
            find_preset(env_id).reference,
            self.split if split is None else split,
            dict(settings or {}),
            bool(self.greedy),
            bool(self.regret) and has_regret(env_id),
            Limits(**self._stated_limits) if self.isolate else None,
        )
        conditions.make_env().close()  # A bad keyword must not be blamed on an agent.
        opener = partial(self._opened, conditions)
        sources = tuple(
            find_source(entry, conditions.env_id, opener, keep_going or self.keep_going)
            for entry in list_entries(agents, conditions.env_id, conditions.settings)
        )
        return Plan(conditions, sources, tuple(self.seeds))  # type: ignore[arg-type]

    def holding_out(self) -> AbstractContextManager[None]:
        """Play and save within this, or another evaluation could clear the episodes in ``out``."""
        return nullcontext() if self.out is None else ResultsFolder(Path(self.out)).locked()

    def play(self, plans: Sequence[Plan]) -> list[Evaluation]:
        """Play each plan. With ``out``, the episodes are kept there as they finish."""
        journal = None if self.out is None else Journal(Path(self.out), plans, self.resume)
        played = [{} if journal is None else journal.played(plan) for plan in plans]
        total = sum(len(plan.sources) * len(plan.seeds) for plan in plans)
        with closing(Progress(total, self.progress)) as progress, closing(self._spare):

            def count() -> None:
                progress.show(sum(map(len, played)))

            for plan, rows in zip(plans, played, strict=True):
                count()
                self._fill(plan, rows, _forget if journal is None else journal.writer(plan), count)
        return [_evaluation_of(*pair) for pair in zip(plans, played, strict=True)]

    def _opened(self, conditions: Conditions, source: AgentSource) -> AgentSource:
        env_id, limits = conditions.env_id, conditions.limits
        if limits is not None and source.runs_code:
            return isolated(source, env_id, limits, self.working_folder, self._spare)
        return source.opened(env_id)

    def _fill(
        self, plan: Plan, rows: Played, write: Callable[[Episode], None], count: Callable[[], None]
    ) -> None:
        """Add the plan's missing episodes to ``rows``."""

        def note(row: Episode) -> None:
            rows[row.agent, row.seed] = row
            count()

        def keep(row: Episode) -> None:
            write(row)
            note(row)

        # A local worker writes its own episodes. Those of a cluster arrive when their job ends.
        keeps: tuple[Callable[[Episode], None], ...] = (keep, _forget)
        if self.ray_address is not None:
            keeps = (_forget, keep)
        elif self.workers > 1:
            keeps = (write, note)
        in_job, after_job = keeps

        def run(groups: list[tuple[AgentSource, ...]], size: int, judged: bool) -> None:
            assignments = []
            for group in groups:
                for start in range(0, len(plan.seeds), size):
                    seeds = plan.seeds[start : start + size]
                    keys = ((source.name, seed) for source in group for seed in seeds)
                    old = {key: rows[key] for key in keys if key in rows}
                    job = (group, plan.conditions, seeds, judged, self.keep_going, old, in_job)
                    assignments.append(Assignment(*job))
            run_jobs(
                play_assignment,
                assignments,
                workers=self.workers,
                ray_address=self.ray_address,
                shared=(*plan.sources, plan.conditions),
                on_result=lambda _, job: [after_job(row) for row in job],
            )

        size = self._job_size(len(plan.seeds))
        if plan.conditions.regret:
            from ninja_agents.solver import SolverLimitError

            # Each job has all the agents play a few levels, so that a level is solved only once.
            rules = ninja_env_of(plan.conditions.make_env()).game.rules
            is_one_level = len(rules.text_levels) == 1 and not rules.scatters
            with suppress(SolverLimitError):
                return run(
                    [plan.sources],
                    size if is_one_level else min(size, _SEEDS_PER_SOLVING_JOB),
                    judged=True,
                )
        return run([(source,) for source in plan.sources], size, judged=False)

    def _job_size(self, seeds: int) -> int:
        if self.workers == 1 and self.ray_address is None:
            return seeds
        jobs = _JOBS_PER_WORKER * self.workers if self.ray_address is None else _JOBS_ON_CLUSTER
        return max(_FEWEST_SEEDS_PER_JOB, math.ceil(seeds / jobs))


def _forget(row: Episode) -> None:
    pass


def _evaluation_of(plan: Plan, played: Played) -> Evaluation:
    rows = tuple(played[source.name, seed] for source in plan.sources for seed in plan.seeds)
    # If any level is too large to solve, no regret is reported at all. A mean over only the
    # smaller levels would mislead.
    if not (plan.conditions.regret and all(row.regret is not None for row in rows)):
        rows = tuple(row.unjudged() for row in rows)
    return Evaluation(plan.conditions, plan.sources, plan.seeds, rows)
