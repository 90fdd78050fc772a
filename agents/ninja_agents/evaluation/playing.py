"""The job that an evaluation worker runs: playing some seeds with some agents."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from threadpoolctl import threadpool_limits

from ninja_agents.agent import Agent, each_env
from ninja_agents.agent_source import AgentSource
from ninja_agents.baselines import Optimal
from ninja_agents.evaluation.causes import Footprints, cause_of_death, cause_of_timeout
from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import DIED, TIMEOUT, WON, Episode
from ninja_agents.solver import SolutionMemory
from ninja_env import SettingError
from ninja_env.envs import ninja_env_of


@dataclass(frozen=True)
class Assignment:
    """The agents and the seeds for them to play. If ``judged`` is set, regret is measured too."""

    sources: Sequence[AgentSource]
    conditions: Conditions
    seeds: Sequence[int]
    judged: bool


def play_assignment(assignment: Assignment) -> list[Episode]:
    """Play the seeds one at a time, because float32 results vary with the batch size."""
    conditions, seeds = assignment.conditions, assignment.seeds
    rows, memory = [], None
    for source in assignment.sources:
        with closing(conditions.make_env(source)) as env:
            agent = source.build(env)
            if isinstance(agent, Optimal):
                memory = agent.memory
            with _one_thread():
                rows += [_play(source.name, agent, env, seed, conditions.greedy) for seed in seeds]
    if not assignment.judged:
        return rows
    from ninja_agents.evaluation.regret import with_regret

    env, memory = ninja_env_of(conditions.make_env()), memory or SolutionMemory()
    return [with_regret(row, env, memory) for row in rows]


def _play(name: str, agent: Agent, env: gym.Env[Any, Any], seed: int, greedy: bool) -> Episode:
    observation, _ = env.reset(seed=seed)
    (game,) = each_env(env, "game")
    distance = game.path_length()
    footprints = Footprints(game)
    actions = array("H")
    total_reward = 0.0
    state, episode_start, under_way = None, np.ones(1, np.bool_), np.zeros(1, np.bool_)
    terminated = truncated = False
    try:
        agent.seed(seed)
        while not (terminated or truncated):
            action, state = agent.predict(observation, state, episode_start, greedy)
            observation, reward, terminated, truncated, _ = env.step(action)
            episode_start = under_way
            actions.append(int(action))
            total_reward += float(reward)
            footprints.follow(game)
    except SettingError as error:
        where = f"Agent {name!r}, seed {seed}, step {len(actions) + 1}"
        raise SettingError(f"{where}: {error}") from error

    if not terminated:
        outcome, cause = TIMEOUT, cause_of_timeout(game, footprints)
    elif game.won:
        outcome, cause = WON, ""
    else:
        outcome, cause = DIED, cause_of_death(game)
    result = (outcome, len(actions), total_reward, cause)
    level = game.text_level_index if game.rules.is_level_set else None
    return Episode(name, seed, *result, distance, actions, game.named_scores(), level=level)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Use one thread, because threaded sums round differently and could change an action."""
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) is not None:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        yield
