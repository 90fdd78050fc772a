"""Playing a list of actions to find their result, and a hash of every step."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ninja_env.engine import DIED, TIMEOUT, UNFINISHED, WON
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


def trace(setup: Setup, seed: int, actions: Sequence[int]) -> tuple[Result, str]:
    """Play until the actions run out or the episode ends. Return the result and the hash."""
    env = setup.make_env()
    game = ninja_env_of(env).game
    digest = hashlib.sha256()

    def hash_values(*values: Any) -> None:
        text = json.dumps(values, sort_keys=True, separators=(",", ":"))
        digest.update(f"{text}\n".encode())

    def hash_state(reward: float) -> None:
        # The observation is not hashed, so old replays stay valid if it changes.
        dungeon = game.dungeon
        figures = [(each.health, each.attack_power, each.defence) for each in dungeon.creatures]
        hash_values(dungeon.to_text(), figures, _millionths(reward))

    hash_values(setup.env_id, _canonical(setup.settings), setup.split, seed, list(actions))
    env.reset(seed=seed)
    hash_state(0.0)
    outcome = UNFINISHED
    rewards: list[float] = []
    for action in actions:
        _, reward, terminated, truncated, info = env.step(action)
        rewards.append(float(reward))
        hash_state(rewards[-1])
        if terminated or truncated:
            outcome = info.get("outcome", TIMEOUT)
            break
    total = _millionths(math.fsum(rewards)) / 10**_DECIMALS
    return Result(outcome, len(rewards), total), f"sha256:{digest.hexdigest()}"


def _millionths(value: float) -> int:
    scaled: float = value * 10**_DECIMALS
    return round(scaled)


def _canonical(value: Any) -> Any:
    """Turn whole floats into integers, so that a tool that rewrites 1.0 as 1 keeps the hash."""
    if isinstance(value, dict):
        return {name: _canonical(inner) for name, inner in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
