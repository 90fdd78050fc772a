"""The function behind ``ninja-env evaluate``."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from ninja_agents.agent_source import AgentSource
from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.playing import Assignment, play_assignment
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.seeds import checked_seeds
from ninja_agents.evaluation.sources import AgentLike, find_sources
from ninja_agents.jobs import checked_workers, run_jobs
from ninja_env.envs import DEFAULT_ID, find_preset, ninja_env_of

# Several jobs for each worker balance slow agents against quick ones. More jobs than that would
# only rebuild the agents more often.
_JOBS_PER_WORKER = 4
_JOBS_ON_CLUSTER = 64
_FEWEST_SEEDS_PER_JOB = 10
_SEEDS_PER_SOLVING_JOB = 25


def has_regret(env_id: str) -> bool:
    """Whether an id's levels are meant to be solved."""
    return find_preset(env_id).game.measures_regret


def evaluate(
    agents: AgentLike | Iterable[AgentLike],
    env_id: str = DEFAULT_ID,
    *,
    seeds: Iterable[int] | str = range(1000),
    split: str = "test",
    settings: Mapping[str, Any] | None = None,
    greedy: bool = False,
    regret: bool = True,
    workers: int = 1,
    ray_address: str | None = None,
) -> Evaluation:
    """Let each agent play each seed.

    An episode's result does not depend on the workers, the order of play or the other agents.

    Args:
        agents: Names as the command takes them, or your own functions and classes.
            Opening an SB3 ``.zip`` can run code.
        env_id: The environment.
        seeds: The seeds to play, as numbers or as a text that ``--seeds`` would take.
        split: The levels to draw from.
        settings: Env keywords. A trained agent keeps its own ``obs_mode`` and ``view``.
        greedy: Take the likeliest action, instead of sampling one with the episode's seed.
        regret: On Tiny, solve each level and compare every move with the optimum. Solving takes
            most of the time.
        workers: How many local processes play. With 1, the episodes are played in this process.
        ray_address: A Ray cluster to play on instead.
    """
    regret = bool(regret) and has_regret(env_id)
    conditions = Conditions(
        find_preset(env_id).reference, split, dict(settings or {}), bool(greedy), regret
    )
    seeds = checked_seeds(seeds)
    workers = checked_workers(workers)
    sources = find_sources(agents, conditions.env_id)
    # A bad keyword should stop the run before any worker starts.
    with conditions.make_env() as env:
        rules = ninja_env_of(env).game.rules
    if workers == 1 and ray_address is None:
        job_size = len(seeds)
    else:
        jobs = _JOBS_PER_WORKER * workers if ray_address is None else _JOBS_ON_CLUSTER
        job_size = max(_FEWEST_SEEDS_PER_JOB, math.ceil(len(seeds) / jobs))

    def play(groups: list[tuple[AgentSource, ...]], size: int, judged: bool) -> Evaluation:
        assignments = [
            Assignment(group, conditions, seeds[start : start + size], judged)
            for group in groups
            for start in range(0, len(seeds), size)
        ]
        jobs = run_jobs(play_assignment, assignments, workers=workers, ray_address=ray_address)
        places = {source.name: place for place, source in enumerate(sources)}
        rows = sorted((row for job in jobs for row in job), key=lambda row: places[row.agent])
        return Evaluation(conditions, sources, seeds, tuple(rows))

    if regret:
        from ninja_agents.solver import SolverLimitError

        # Each job has all the agents play a few levels, so that a level is solved only once.
        is_one_level = len(rules.text_levels) == 1 and not rules.scatters
        size = job_size if is_one_level else min(job_size, _SEEDS_PER_SOLVING_JOB)
        # If any level is too large to solve, no regret is reported at all. A mean over only the
        # smaller levels would mislead.
        with suppress(SolverLimitError):
            return play([sources], size, judged=True)
    return play([(source,) for source in sources], job_size, judged=False)
