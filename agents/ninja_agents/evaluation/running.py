"""An evaluation from top to bottom.

`evaluate` plans it, `playing` deals its seeds out as jobs, and `play_episode` plays each one.
"""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, overload

import gymnasium as gym

from ninja_agents.agent import Agent, limited_threads
from ninja_agents.baselines import Optimal
from ninja_agents.environments import make_known
from ninja_agents.evaluation import episode
from ninja_agents.evaluation.conditions import Conditions, Limits, Suite, Sweep, tasks_for
from ninja_agents.evaluation.episode import NOT_LOADED, AgentError, Episode, play_episode
from ninja_agents.evaluation.folder import ResultsFolder
from ninja_agents.evaluation.isolation import IsolatedAgent, stop_idle_process
from ninja_agents.evaluation.planning import Agents, EvaluationPlanner
from ninja_agents.evaluation.results import Evaluation, MultiTaskEvaluation
from ninja_agents.evaluation.resuming import OVERWRITE, RESUME, Reads, ReplyLog, ResumeFolder
from ninja_agents.evaluation.seeds import USUAL_SEEDS, checked_seeds
from ninja_agents.generators import fixed_generators
from ninja_agents.jobs import checked_workers, run_jobs
from ninja_agents.scripts import READS, working_folder_kept
from ninja_agents.solver import SolutionMemory, SolverLimitError
from ninja_agents.spec import AgentSpec
from ninja_agents.text import CALLS, Calls, ServiceError, play_at_once
from ninja_env.engine import SettingError
from ninja_env.envs import ninja_env_of

# Several jobs for each worker balance slow agents against quick ones. More jobs than that would
# only rebuild the agents more often.
_JOBS_PER_WORKER = 4
_JOBS_ON_CLUSTER = 64
_FEWEST_SEEDS_PER_JOB = 10
_SEEDS_PER_SOLVING_JOB = 25
_SEEDS_PER_THREAD = 8  # A job ends with its longest episode, while the other threads wait.
_OUT = "--out DIR (out= in Python)"
_REDRAW_SECONDS = 0.25


@overload
def evaluate(
    agents: Agents,
    env_id: str | None = ...,
    *,
    sweep: None = None,
    suite: None = None,
    **options: Any,
) -> Evaluation: ...
@overload
def evaluate(
    agents: Agents, env_id: str | None = ..., *, sweep: Sweep, **options: Any
) -> MultiTaskEvaluation: ...
@overload
def evaluate(agents: Agents, *, suite: Suite, **options: Any) -> MultiTaskEvaluation: ...
def evaluate(  # type: ignore[misc]  # It refuses the options that it does not know.
    agents: Agents,
    env_id: str | None = None,
    *,
    seeds: Iterable[int] | str = USUAL_SEEDS,
    split: str = "test",
    settings: Mapping[str, Any] | None = None,
    greedy: bool = False,
    regret: bool = True,
    workers: int = 1,
    ray_address: str | None = None,
    keep_going: bool = False,
    isolate: bool = False,
    move_seconds: float | None = None,
    load_seconds: float | None = None,
    memory_mb: int | None = None,
    progress: bool = False,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    sweep: Sweep | None = None,
    suite: Suite | None = None,
    overwrite: bool = False,
    replays: bool = False,
    trust: bool = False,
) -> Evaluation | MultiTaskEvaluation:
    """Let each agent play each seed.

    An episode's result does not depend on the workers, the order of play or the other agents.

    Args:
        agents: Names as the command takes them, or your own functions and classes. A mapping gives
            each agent a name, and a list under one name holds the runs of one method.
        env_id: The environment. Without it, trained runs play their own id and rules, and other
            agents play with them, or else the maze.
        seeds: The seeds to play, as numbers or as a text that ``--seeds`` would take. With the
            folder of a study among the agents, the default is the seeds that its players had.
        split: The levels to draw from.
        settings: Env keywords. A trained agent keeps its own ``obs_mode`` and ``view``.
        greedy: Take the likeliest action, instead of sampling one with the episode's seed.
        regret: On Tiny and Tabular, compare every move with the exact optimum. Solving takes
            most of the time.
        workers: How many local processes play. With 1, the episodes are played in this process.
        ray_address: A Ray cluster to play on instead.
        keep_going: Go on if an agent raises, and give that episode the outcome ``"error"``. Leave
            out an agent that cannot be loaded. A `ServiceError` is raised all the same.
        isolate: Run each agent's own code in a process that gets only observations and masks.
        move_seconds: The longest that an isolated agent may take for a move. The default is 1.
        load_seconds: The longest that it may take to load. The default is 120, or ten moves.
        memory_mb: The most memory that an isolated agent may use. The default is 2,048.
        progress: Count the finished episodes on stderr.
        out: A folder in which to keep the episodes as they finish, and then to save the results.
        resume: Play only the episodes that ``out`` does not hold yet.
        sweep: Evaluate at each value of a keyword, as in ``{"size": [11, 15, 21]}``. Any further
            keywords, such as ``max_episode_steps``, change together with the first.
        suite: Evaluate on ``"skills"``, on ``"all"`` the ids that an agent fits, or on a list of
            ids. In an agent's path, ``{env}`` stands for the id.
        overwrite: Drop the episodes of an evaluation in ``out`` that did not finish.
        replays: Save a replay of every episode in ``out``.
        trust: Let the files of trained agents run code from outside the working folder.

    Returns:
        An `Evaluation`, or a `MultiTaskEvaluation` for a sweep or a suite.
    """
    limits = Limits.of(isolate, move_seconds, load_seconds, memory_mb)
    stated = () if seeds is USUAL_SEEDS else checked_seeds(seeds)
    planner = EvaluationPlanner(stated, limits, keep_going, split, greedy, regret, trust)
    how = keep_going, progress, checked_workers(workers), ray_address
    if out is not None:
        ResultsFolder(Path(out)).require_writable()
    elif resume or replays:
        flag = "--resume" if resume else "--replays"
        raise SettingError(f"{flag} needs the folder of the evaluation: add {_OUT}.")
    suite = suite if isinstance(suite, str | None) else ",".join(map(str, suite))
    tasks, is_one = tasks_for(env_id, settings or {}, sweep, suite), sweep is None and suite is None
    if is_one:
        plans = [planner.plan_one(agents, tasks[0])]
        out = None if plans[0].is_empty else out
    else:
        plans, left_out = planner.plan_several(agents, tasks, suite)
    with playing(plans, out, resume, overwrite, *how) as played:
        loaded = [each.without_unloaded() for each in played]
        results = loaded[0] if is_one else MultiTaskEvaluation(loaded, left_out, suite)
        # If no agent at all could play, as after a typo, earlier results are worth more.
        if out is not None and not results.is_empty:
            results.save(out, replays=replays)
    return results


@contextmanager
def playing(
    plans: Sequence[Evaluation],
    out: str | os.PathLike[str] | None,
    resume: bool,
    overwrite: bool,
    keep_going: bool,
    progress: bool,
    workers: int,
    ray_address: str | None = None,
) -> Iterator[list[Evaluation]]:
    """Play the plans, and yield them with their episodes. The block should save the results.

    With ``out``, the episodes are kept there as they finish, and other evaluations are kept out.

    A spec that is still to be opened, as a submission is, loads once and plays all its seeds in one
    job. So whatever it trains or remembers, neither the workers nor resuming can change a result.
    """
    with ExitStack() as stack:
        stack.callback(stop_idle_process)
        if resume and overwrite:
            raise SettingError(f"{RESUME} goes on, and {OVERWRITE} starts anew: drop one.")
        folder, logs = None, {}
        played: _Played = {(t, a): {} for t, x in enumerate(plans) for a in range(len(x.sources))}
        replies: dict[tuple[int, int], ReplyLog] = {}
        if out is not None:
            stack.enter_context(ResultsFolder(Path(out)).locked())
            folder = ResumeFolder(Path(out), [x.conditions for x in plans], resume, overwrite)
            plans = [replace(x, conditions=y) for x, y in zip(plans, folder.tasks, strict=True)]
            for task, plan in enumerate(plans):
                for agent, log in enumerate(folder.logs(task, plan.sources)):
                    logs[task, agent], its = log, log.replies()
                    played[task, agent] = _among(log.kept(), plan.seeds)
                    replies[task, agent] = ReplyLog(its.known) if ray_address else its
        if progress and any(plan.conditions.regret for plan in plans):
            advice = "--workers is quicker, and so is --no-regret"
            print(f"Solving each level. {advice}.", file=sys.stderr)
        count = _JOBS_ON_CLUSTER if ray_address else _JOBS_PER_WORKER * workers * (workers > 1)
        run = partial(run_jobs, _Referee(plans, keep_going, replies), workers=workers)
        whole = [
            _Job(task, plans[task].seeds, {agent: {}}, solves=False)
            for (task, agent), rows in played.items()
            if plans[task].sources[agent].opener and len(rows) < len(plans[task].seeds)
        ]

        def results() -> Generator[tuple[int, int, Episode, Reads], None, None]:
            yield from run(whole)
            jobs = [job for task, x in enumerate(plans) for job in _jobs(task, x, played, count)]
            yield from run(jobs, ray_address=ray_address)

        total, drawn = sum(len(plan.sources) * len(plan.seeds) for plan in plans), 0.0
        if progress and whole:  # The first may take minutes to load.
            _show_count(played, total, end="")
        try:
            with closing(results()) as finished:
                for task, agent, row, reads in finished:
                    played[task, agent][row.seed] = row
                    if folder:
                        logs[task, agent].add(row, reads)
                    if progress and time.monotonic() > drawn + _REDRAW_SECONDS:
                        drawn = _show_count(played, total, end="")
        except (ServiceError, KeyboardInterrupt) as error:
            advice = f"Add {RESUME} to go on" if folder else f"With {_OUT}, it could be resumed"
            if isinstance(error, ServiceError):
                error.args = (f"{error} The evaluation has stopped. {advice}.",)
            elif folder:
                print(f"\n{advice}.", file=sys.stderr)
            raise
        if progress:
            _show_count(played, total, end="\n")
        yield [_with_rows(task, plan, played) for task, plan in enumerate(plans)]
        if folder:
            folder.finish()


_Played = dict[tuple[int, int], dict[int, Episode]]
"""The episodes so far, by the places of their task and their agent, and then by seed."""


class _Job(NamedTuple):
    """Some seeds of one task, for some of its agents.

    Attributes:
        played: For each of those agents, by its place, the episodes that it has played already.
        solves: False if a later job compares the episodes with the optimum.
    """

    task: int
    seeds: Sequence[int]
    played: dict[int, dict[int, Episode]]
    solves: bool = True


def _jobs(task: int, plan: Evaluation, played: _Played, count: int) -> Iterator[_Job]:
    size = max(_FEWEST_SEEDS_PER_JOB, math.ceil(len(plan.seeds) / max(1, count)))
    groups = [[x] for x in range(len(plan.sources)) if len(played[task, x]) < len(plan.seeds)]
    if plan.conditions.regret:  # All the agents play a few levels, so that each is solved once.
        groups = [list(range(len(plan.sources)))]
        rules = ninja_env_of(plan.conditions.make_env()).game.rules
        if len(rules.text_levels) != 1 or rules.scatters:
            size = min(size, _SEEDS_PER_SOLVING_JOB)
    if (threads := max(spec.concurrency for spec in plan.sources)) > 1:
        size = max(size, threads * _SEEDS_PER_THREAD)
    for agents in groups:
        for start in range(0, len(plan.seeds), size):
            seeds = plan.seeds[start : start + size]
            yield _Job(task, seeds, {x: _among(played[task, x], seeds) for x in agents})


def _among(rows: dict[int, Episode], seeds: Sequence[int]) -> dict[int, Episode]:
    return {seed: rows[seed] for seed in seeds if seed in rows}


def _with_rows(task: int, plan: Evaluation, played: _Played) -> Evaluation:
    rows = [played[task, agent][seed] for agent in range(len(plan.sources)) for seed in plan.seeds]
    fields: dict[str, Any] = {"task": plan.conditions.task.name}
    # If any level is too large to solve, no regret is reported at all. A mean over only the
    # smaller levels would mislead.
    if not (plan.conditions.regret and all(row.regret is not None for row in rows)):
        fields |= dict.fromkeys(("optimum", "regret", "invalid_regret", "costliest"))
    return replace(plan, rows=tuple(replace(row, **fields) for row in rows))


def _show_count(played: _Played, total: int, end: str) -> float:
    """Rewrite one line of stderr, which terminals and notebooks can both show. Return the time."""
    done = sum(map(len, played.values()))
    print(f"\rPlayed {done:,} of {total:,} episodes", end=end, file=sys.stderr, flush=True)
    return time.monotonic()


@dataclass(frozen=True)
class _Referee:
    """Plays jobs, in this process or in a worker.

    Attributes:
        replies: Those that are kept, by the places of their task and their agent.
        unsolvable: The tasks in which it has met a level that is too large for the solver.
    """

    plans: Sequence[Evaluation]
    keep_going: bool
    replies: Mapping[tuple[int, int], ReplyLog]
    unsolvable: set[int] = field(default_factory=set)

    def __call__(self, job: _Job) -> Iterator[tuple[int, int, Episode, Reads]]:
        """Yield each episode as it ends, and again when it has been compared with the optimum."""
        plan, memories = self.plans[job.task], [SolutionMemory()]
        make_known(plan.conditions.preset)
        episodes: list[tuple[int, Episode, Reads]] = []
        for agent, played in job.played.items():
            spec, seeds = plan.sources[agent], [seed for seed in job.seeds if seed not in played]
            episodes += [(agent, row, None) for row in played.values()]
            replies = self.replies.get((job.task, agent), ReplyLog()) if spec.model else None
            with closing(self._episodes(plan.conditions, spec, seeds, memories, replies)) as new:
                for row, reads in new:
                    episodes.append((agent, row, reads))
                    yield job.task, agent, row, reads
        if plan.conditions.regret and job.solves and job.task not in self.unsolvable:
            env = ninja_env_of(plan.conditions.make_env())
            try:
                # Seed by seed, since the memory holds only the latest solutions.
                for agent, row, reads in sorted(episodes, key=lambda each: each[1].seed):
                    if row.regret is None:
                        yield job.task, agent, episode.with_regret(row, env, memories[-1]), reads
            except SolverLimitError:
                self.unsolvable.add(job.task)

    def _episodes(
        self,
        conditions: Conditions,
        spec: AgentSpec,
        seeds: list[int],
        memories: list[SolutionMemory],
        replies: ReplyLog | None,
    ) -> Generator[tuple[Episode, Reads], None, None]:
        """Play one seed at a time, because float32 results vary with the size of a batch."""
        if not seeds:
            return
        is_unopened, players = spec.opener is not None, []
        with fixed_generators(), working_folder_kept(), ExitStack() as stack:
            try:
                if spec.failure:
                    raise AgentError(NOT_LOADED, spec.failure)
                spec = spec.opened(conditions.env_id)
                for _ in seeds[: spec.concurrency]:
                    env = stack.enter_context(conditions.make_env(spec))
                    players.append((stack.enter_context(closing(spec.build(env))), env))
                if spec.script is not None:  # Or each move would swap its modules in and out.
                    stack.enter_context(spec.script.scope().entered())
            except episode.AGENT_FAILURES as error:
                if not self.keep_going:
                    error.add_note(f"It was raised while agent {spec.name!r} was loaded.")
                    raise
                env = stack.enter_context(conditions.make_env())
                players = [(_Unloaded(env, AgentError.of(error).text), env)]
            memories += [agent.memory for agent, _ in players if isinstance(agent, Optimal)]

            def play(agent: Agent, env: gym.Env[Any, Any], seed: int) -> tuple[Episode, Reads]:
                reads = agent.reads if isinstance(agent, IsolatedAgent) else spec.reads_so_far
                if replies is not None:
                    CALLS.set(Calls(seed, replies.known, partial(replies.add, reads)))
                row = play_episode(spec.name, agent, env, seed, conditions.greedy, self.keep_going)
                if is_unopened:
                    revealed = {"observation": spec.observation, "warning": spec.warning}
                    return replace(row, revealed=revealed), spec.reads
                return row, reads()

            stack.callback(CALLS.set, CALLS.get())
            stack.enter_context(limited_threads())
            stack.enter_context(READS.watching(spec.code))
            results = play_at_once([partial(play, *player) for player in players], seeds)
            for result in stack.enter_context(closing(results)):
                with READS.watching(None):
                    yield result


class _Unloaded(Agent):
    """Stands in for an agent that could not be loaded, and forfeits each episode."""

    def __init__(self, env: Any, reason: str) -> None:
        super().__init__(env)
        self._reason = reason

    def predict(self, *_: Any, **__: Any) -> Any:
        raise AgentError(NOT_LOADED, self._reason)
