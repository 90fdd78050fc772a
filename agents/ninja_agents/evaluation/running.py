"""The function behind ``ninja-env evaluate``."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from ninja_agents.evaluation.evaluator import Evaluator
from ninja_agents.evaluation.results import Evaluation
from ninja_agents.evaluation.sources import Agents
from ninja_env.envs import DEFAULT_ID


def evaluate(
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
) -> Evaluation:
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
    plan = evaluator.plan(agents, env_id, settings)
    for source in plan.sources:
        if source.warning:
            warnings.warn(f"{source.name}: {source.warning}", stacklevel=2)
    (evaluation,) = evaluator.play([plan])
    if out is not None:
        evaluation.save(out)
    return evaluation
