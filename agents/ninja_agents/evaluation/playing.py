"""The job that an evaluation worker runs: playing some seeds with some agents."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from ninja_agents.agent_source import AgentSource
from ninja_agents.baselines import Optimal
from ninja_agents.code_sources import working_folder_kept
from ninja_agents.custom import global_generators_kept
from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.errors import AGENT_FAILURES, NOT_LOADED, AgentError
from ninja_agents.evaluation.referee import Referee
from ninja_agents.solver import SolutionMemory
from ninja_agents.threads import limited_threads
from ninja_env.envs import ninja_env_of


@dataclass(frozen=True)
class Assignment:
    """The agents and the seeds for them to play.

    Attributes:
        judged: Whether regret is measured too.
        keep_going: Whether an agent's failure ends only its episode.
        played: The episodes that need not be played again, by agent and seed.
        keep: Called with each episode as it ends, and again once it has been judged.
    """

    sources: Sequence[AgentSource]
    conditions: Conditions
    seeds: Sequence[int]
    judged: bool
    keep_going: bool
    played: Mapping[tuple[str, int], Episode]
    keep: Callable[[Episode], None]


def play_assignment(assignment: Assignment) -> list[Episode]:
    """Play the seeds one at a time, because float32 results vary with the batch size."""
    rows, memories = dict(assignment.played), [SolutionMemory()]
    with global_generators_kept():
        for source in assignment.sources:
            seeds = [seed for seed in assignment.seeds if (source.name, seed) not in rows]
            with closing(_episodes(assignment, source, seeds, memories)) as episodes:
                for row in episodes:
                    rows[row.agent, row.seed] = row
                    assignment.keep(row)
    if assignment.judged:
        from ninja_agents.evaluation.regret import with_regret

        env = ninja_env_of(assignment.conditions.make_env())
        for key, row in rows.items():
            if row.regret is None:
                rows[key] = with_regret(row, env, memories[-1])
                assignment.keep(rows[key])
    return list(rows.values())


def _episodes(
    assignment: Assignment, source: AgentSource, seeds: list[int], memories: list[SolutionMemory]
) -> Generator[Episode, None, None]:
    """Yield an agent's episodes. If it solves the levels, add its solutions to ``memories``."""
    if not seeds:
        return
    conditions = assignment.conditions
    with working_folder_kept(), ExitStack() as stack:
        try:
            env = stack.enter_context(conditions.make_env(source))
            agent = stack.enter_context(closing(source.build(env)))
        except AGENT_FAILURES as error:
            if not assignment.keep_going:
                error.add_note(f"It was raised while agent {source.name!r} was loaded.")
                raise
            failure = AgentError(NOT_LOADED, AgentError.of(error).text)
            referee = Referee(source.name, stack.enter_context(conditions.make_env()))
            yield from (referee.forfeit(seed, failure) for seed in seeds)
            return
        if isinstance(agent, Optimal):
            memories.append(agent.memory)
        referee = Referee(source.name, env)
        # The agent never gets this env, so a replay in it shows whether the agent changed its own.
        clean = stack.enter_context(conditions.make_env()) if agent.holds_env else None
        stack.enter_context(limited_threads())
        for seed in seeds:
            row = referee.play(agent, seed, conditions.greedy, assignment.keep_going)
            yield row if clean is None else referee.checked(row, clean)
