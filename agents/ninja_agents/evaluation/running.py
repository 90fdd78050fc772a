"""The function behind ``ninja-env evaluate``."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, overload

from ninja_agents.evaluation.evaluator import Evaluator
from ninja_agents.evaluation.multitask import (
    MultiTaskEvaluation,
    Suite,
    Sweep,
    plan_tasks,
    tasks_for,
)
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.sources import Agents
from ninja_env.envs import DEFAULT_ID


@overload
def evaluate(
    agents: Agents, env_id: str = ..., *, sweep: None = None, suite: None = None, **options: Any
) -> Evaluation: ...
@overload
def evaluate(
    agents: Agents, env_id: str = ..., *, sweep: Sweep, **options: Any
) -> MultiTaskEvaluation: ...
@overload
def evaluate(agents: Agents, *, suite: Suite, **options: Any) -> MultiTaskEvaluation: ...
def evaluate(  # type: ignore[misc]  # It refuses the options that it does not know.
    agents: Agents,
    env_id: str = DEFAULT_ID,
    *,
    seeds: Iterable[int] | str = range(1000),
    split: str = "test",
    settings: Mapping[str, Any] | None = None,
    greedy: bool = False,
    regret: bool = True,
    workers: int = 1,
    ray_address: str | None = None,
    keep_going: bool = False,
    isolate: bool = False,
    move_seconds: float | None = None,
    memory_mb: int | None = None,
    progress: bool = False,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    sweep: Sweep | None = None,
    suite: Suite | None = None,
) -> Evaluation | MultiTaskEvaluation:
    """Let each agent play each seed.

    An episode's result does not depend on the workers, the order of play or the other agents.

    Args:
        agents: Names as the command takes them, or your own functions and classes. A mapping gives
            each agent a name, and a list under one name holds the runs of one method.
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
        keep_going: If an agent raises or cannot be loaded, give its episodes the outcome
            ``"error"`` and go on, instead of raising.
        isolate: Run each agent's own code in a process that gets only observations and masks.
        move_seconds: The longest that an isolated agent may take for a move. The default is 1.
        memory_mb: The most memory that an isolated agent may use. The default is 2,048.
        progress: Count the finished episodes on stderr.
        out: A folder in which to keep the episodes as they finish, and then to save the results.
        resume: Play only the episodes that ``out`` does not hold yet.
        sweep: Evaluate at each value of a keyword, as in ``{"size": [11, 15, 21]}``. Any further
            keywords, such as ``max_episode_steps``, change together with the first.
        suite: Evaluate on ``"skills"``, on ``"all"`` the ids that an agent fits, or on a list of
            ids. In an agent's path, ``{env}`` stands for the id.

    Returns:
        An `Evaluation`, or a `MultiTaskEvaluation` for a sweep or a suite.
    """
    evaluator = Evaluator(
        seeds=seeds,
        split=split,
        greedy=greedy,
        regret=regret,
        workers=workers,
        ray_address=ray_address,
        keep_going=keep_going,
        isolate=isolate,
        move_seconds=move_seconds,
        memory_mb=memory_mb,
        progress=progress,
        out=out,
        resume=resume,
    )
    tasks = tasks_for(None if env_id == DEFAULT_ID else env_id, settings or {}, sweep, suite)
    planned = None if tasks is None else plan_tasks(evaluator, agents, tasks)
    plans = [*planned.plans.values()] if planned else [evaluator.plan(agents, env_id, settings)]
    doubts = (f"{x.name}: {x.warning}" for plan in plans for x in plan.sources if x.warning)
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, stacklevel=2)
    with evaluator.holding_out():
        played = evaluator.play(plans)
        evaluation = MultiTaskEvaluation(planned, played) if planned else played[0]
        if out is not None:
            evaluation.save(out)
    return evaluation
