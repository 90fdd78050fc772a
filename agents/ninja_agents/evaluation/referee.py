"""Playing one episode, and recording how it went."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from ninja_agents.agent import Agent
from ninja_agents.evaluation.causes import Footprints, cause_of_death, cause_of_timeout
from ninja_agents.evaluation.episode import DIED, ERROR, TIMEOUT, WON, Episode
from ninja_agents.evaluation.errors import AGENT_FAILURES, AgentError
from ninja_env import SettingError
from ninja_env.engine import Game, whole_number
from ninja_env.envs import ninja_env_of

INVALID_ACTION = "invalid action"


class Referee:
    """Runs the episodes of one agent in one env."""

    def __init__(self, name: str, env: gym.Env[Any, Any]) -> None:
        self._name = name
        self._env = env
        self._game = ninja_env_of(env).game

    def play(self, agent: Agent, seed: int, greedy: bool, keep_going: bool) -> Episode:
        """Play an episode. With ``keep_going``, what the agent raises becomes its outcome."""
        env, game = self._env, self._game
        observation, _ = env.reset(seed=seed)
        distance = game.path_length()
        footprints = Footprints(game)
        actions = array("H")
        total_reward = 0.0
        state, episode_start, under_way = None, np.ones(1, np.bool_), np.zeros(1, np.bool_)
        terminated = truncated = False
        action: Any = 0
        failure = None
        try:
            agent.seed(seed)
            while not (terminated or truncated):
                action, state = agent.predict(observation, state, episode_start, greedy)
                observation, reward, terminated, truncated, _ = env.step(action)
                episode_start = under_way
                actions.append(int(action))
                total_reward += float(reward)
                footprints.follow(game)
        except AGENT_FAILURES as error:
            if not keep_going:
                where = f"Agent {self._name!r}, seed {seed}, step {len(actions) + 1}"
                if isinstance(error, SettingError):
                    raise SettingError(f"{where}: {error}") from error
                error.add_note(f"{where}.")
                raise
            failure = self._invalid(action) or AgentError.of(error)

        if failure is not None:
            outcome, cause = ERROR, failure.cause
        elif not terminated:
            outcome, cause = TIMEOUT, cause_of_timeout(game, footprints)
        elif game.won:
            outcome, cause = WON, ""
        else:
            outcome, cause = DIED, cause_of_death(game)
        return Episode(
            *(self._name, seed, outcome, len(actions), total_reward, cause, distance, actions),
            scores=game.named_scores(),
            level=self._level(),
            error="" if failure is None else sys.intern(failure.text),
            transcript=agent.transcript(),
        )

    def forfeit(self, seed: int, failure: AgentError) -> Episode:
        """Return the episode of an agent that cannot play."""
        game = self._game
        game.reset(seed)
        return Episode(
            *(self._name, seed, ERROR, 0, 0.0, failure.cause, game.path_length(), array("H")),
            scores=game.named_scores(),
            level=self._level(),
            error=failure.text,
        )

    def checked(self, row: Episode, clean: gym.Env[Any, Any]) -> Episode:
        """Replay the latest episode's actions in another env, and mark it if they end otherwise."""
        steps, total_reward = _replay(clean, row.seed, row.actions)
        ours, theirs = _ending(ninja_env_of(clean).game), _ending(self._game)
        if (steps, total_reward, ours) == (row.steps, row.total_reward, theirs):
            return row
        # Its replay file and its regret need actions that can really be played.
        return replace(row, tampered=True, actions=row.actions[:steps])

    def _level(self) -> int | None:
        return self._game.text_level_index if self._game.rules.is_level_set else None

    def _invalid(self, action: Any) -> AgentError | None:
        try:
            checked_action(action, len(self._game.action_names()))
        except AgentError as error:
            return error
        return None


def checked_action(action: Any, count: int) -> int:
    """Return an agent's action as a plain ``int``, or raise `AgentError`."""
    try:
        if isinstance(action, np.ndarray) and not action.ndim:
            action = action.item()  # The message should show what the agent returned.
        return whole_number("action", action, 0, count - 1)
    except SettingError as error:
        raise AgentError(INVALID_ACTION, f"The agent returned {error}") from None


def _replay(env: gym.Env[Any, Any], seed: int, actions: Sequence[int]) -> tuple[int, float]:
    env.reset(seed=seed)
    total_reward = 0.0
    for steps, action in enumerate(actions, 1):
        _, reward, terminated, truncated, _ = env.step(action)
        total_reward += float(reward)
        if terminated or truncated:
            return steps, total_reward
    return len(actions), total_reward


def _ending(game: Game) -> tuple[Any, ...]:
    dungeon = game.dungeon
    figures = [(each.health, each.attack_power, each.defence) for each in dungeon.creatures]
    return game.over, game.won, game.steps, game.named_scores(), dungeon.to_text(), figures
