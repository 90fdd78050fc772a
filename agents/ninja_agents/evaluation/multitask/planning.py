"""Finding out, before any episode is played, which agents fit which tasks."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, replace

from ninja_agents.agent_source import AgentSource
from ninja_agents.code_sources import working_folder_kept
from ninja_agents.custom import global_generators_kept
from ninja_agents.evaluation.errors import AGENT_FAILURES, AgentError
from ninja_agents.evaluation.evaluator import Evaluator
from ninja_agents.evaluation.multitask.tasks import Task, TaskSet
from ninja_agents.evaluation.plan import Plan
from ninja_agents.evaluation.referee import Referee
from ninja_agents.evaluation.sources import Agents, reusable
from ninja_env import SettingError
from ninja_env.envs import STEP_LIMIT


@dataclass(frozen=True)
class LeftOut:
    """An agent that does not play one of the tasks.

    Attributes:
        failed: Whether that is a failure. In the suite ``all`` it is one only if no task fits.
    """

    agent: str
    task: str
    reason: str
    failed: bool


@dataclass(frozen=True)
class MultiTaskPlan:
    """The plan of each task that some agent fits, by the task's name."""

    tasks: TaskSet
    plans: dict[str, Plan]
    left_out: list[LeftOut]

    @property
    def failures(self) -> list[str]:
        """The first reason of each agent that failed."""
        first: dict[str, LeftOut] = {}
        for each in self.left_out:
            if each.failed:
                first.setdefault(each.agent, each)
        return [f"{x.agent} cannot play {x.task}: {x.reason}" for x in first.values()]


def plan_tasks(evaluator: Evaluator, agents: Agents, tasks: TaskSet) -> MultiTaskPlan:
    """Check every task's settings, and try every agent on it."""
    agents = reusable(agents)
    plans, misfits = {}, []
    for task in tasks.tasks:
        plan = _plan(evaluator, agents, task)
        fitting = []
        for source in plan.sources:
            if reason := _misfit(plan, source, with_a_move=not tasks.needs_every_task):
                misfits.append((source, task, reason))
            else:
                fitting.append(source)
        if fitting:
            plans[task.name] = replace(plan, sources=tuple(fitting))
    playing = {x.method_name or x.name for plan in plans.values() for x in plan.sources}
    excused = set() if tasks.needs_every_task else playing
    left_out = [
        LeftOut(source.name, task.name, reason, (source.method_name or source.name) not in excused)
        for source, task, reason in misfits
    ]
    planned = MultiTaskPlan(tasks, plans, left_out)
    if planned.failures and not (plans and evaluator.keep_going):
        raise SettingError("\n".join(planned.failures))
    return planned


def _plan(evaluator: Evaluator, agents: Agents, task: Task) -> Plan:
    settings = dict(task.settings)
    split = str(settings.pop("split")) if "split" in task.values else None
    try:
        return evaluator.plan(agents, task.env_id, settings, split=split, keep_going=True)
    except SettingError as error:
        raise SettingError(f"For {task.name}: {error}") from None


def _misfit(plan: Plan, source: AgentSource, with_a_move: bool) -> str:
    """Return why an agent cannot play, if it cannot. Only a move shows that of a user's code."""
    conditions = replace(plan.conditions, settings={**plan.conditions.settings, STEP_LIMIT: 1})
    try:
        with (
            global_generators_kept(),
            working_folder_kept(),
            conditions.make_env(source) as env,
            closing(source.build(env)) as agent,
        ):
            if with_a_move:
                referee = Referee(source.name, env)
                return referee.play(agent, plan.seeds[0], conditions.greedy, keep_going=True).error
    except AGENT_FAILURES as error:
        return AgentError.of(error).text
    return ""
