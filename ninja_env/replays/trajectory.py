"""Playing a list of actions: for their result and a hash of every step, or for a learner."""

from __future__ import annotations

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import gymnasium as gym

from ninja_env.engine import DIED, TIMEOUT, UNFINISHED, WON, Game
from ninja_env.envs import ninja_env_of
from ninja_env.replays.setups import Setup

OUTCOMES = (WON, DIED, TIMEOUT, UNFINISHED)

# Rewards are rounded before they are hashed. Some processors multiply and add in one instruction,
# which changes the last bits of a float.
_DECIMALS = 6


class Result(NamedTuple):
    """How an episode went. ``outcome`` is one of `OUTCOMES`."""

    outcome: str
    steps: int
    total_reward: float


class Playthrough:
    """An episode that is played one action at a time, and describes each state for the hash.

    Attributes:
        start: The description of the first state.
    """

    def __init__(self, setup: Setup, seed: int) -> None:
        self._env = setup.make_env()
        self._env.reset(seed=seed)
        self._outcome = UNFINISHED
        self._rewards: list[float] = []
        self.start = self._describe(0.0)

    def play(self, actions: Iterable[int]) -> Iterator[bytes]:
        """Play on until the actions run out or the episode ends, and describe each new state."""
        for action in actions:
            if self._outcome != UNFINISHED:
                break
            _, reward, terminated, truncated, info = self._env.step(action)
            self._rewards.append(float(reward))
            if terminated or truncated:
                self._outcome = info.get("outcome", TIMEOUT)
            yield self._describe(self._rewards[-1])

    @property
    def result(self) -> Result:
        total = _millionths(math.fsum(self._rewards)) / 10**_DECIMALS
        return Result(self._outcome, len(self._rewards), total)

    def _describe(self, reward: float) -> bytes:
        # The observation is not hashed, so old replays stay valid if it changes.
        dungeon = ninja_env_of(self._env).game.dungeon
        figures = [(each.health, each.attack_power, each.defence) for each in dungeon.creatures]
        return _line(dungeon.to_text(), figures, _millionths(reward))


def trace(setup: Setup, seed: int, actions: Sequence[int]) -> tuple[Result, str]:
    """Play until the actions run out or the episode ends. Return the result and the hash."""
    episode = Playthrough(setup, seed)
    digest = hash_of(setup, seed, actions, itertools.chain([episode.start], episode.play(actions)))
    return episode.result, digest


def hash_of(setup: Setup, seed: int, actions: Sequence[int], states: Iterable[bytes]) -> str:
    """Return a replay's hash, given the descriptions of its states."""
    digest = hashlib.sha256(
        _line(setup.env_id, _canonical(setup.settings), setup.split, seed, list(actions))
    )
    for state in states:
        digest.update(state)
    return f"sha256:{digest.hexdigest()}"


def _line(*values: Any) -> bytes:
    return (json.dumps(values, sort_keys=True, separators=(",", ":")) + "\n").encode()


def _millionths(value: float) -> int:
    scaled: float = value * 10**_DECIMALS
    return round(scaled)


def _canonical(value: Any) -> Any:
    """Turn whole floats into integers, so that a tool that rewrites 1.0 as 1 keeps the hash."""
    if isinstance(value, dict):
        return {name: _canonical(inner) for name, inner in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def catch_up(game: Game, seed: int, actions: Iterable[int]) -> None:
    """Play an episode's actions unseen."""
    game.reset(seed)
    for action in actions:
        if not game.over:
            game.step(action)


class Transition(NamedTuple):
    """One step. ``info`` belongs to ``observation``, and ``next_info`` to ``next_observation``."""

    observation: Any
    action: int
    reward: float
    next_observation: Any
    terminated: bool
    truncated: bool
    info: dict[str, Any]
    next_info: dict[str, Any]


def transitions_of(
    env: gym.Env[Any, Any], seed: int, actions: Sequence[int]
) -> Iterator[Transition]:
    """Play one episode's actions. If they run out before it ends, the last step is truncated."""
    observation, info = env.reset(seed=seed)
    for step, action in enumerate(map(ninja_env_of(env).action_map.from_game, actions), 1):
        after, reward, terminated, truncated, next_info = env.step(action)
        truncated = truncated or (step == len(actions) and not terminated)
        yield Transition(
            observation, action, float(reward), after, terminated, truncated, info, next_info
        )
        observation, info = after, next_info
