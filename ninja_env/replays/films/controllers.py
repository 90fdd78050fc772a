"""Controllers, which choose the actions of a watched episode from an agent or a replay."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import starmap, zip_longest
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import whole_number
from ninja_env.envs import ninja_env_of
from ninja_env.ui import PolicyReadout


class Decision(NamedTuple):
    """The next action, and the policy's output for the window if there is any."""

    action: Any
    readout: PolicyReadout | None = None


class Controller(NamedTuple):
    """Chooses one episode's actions. It is asked once per step, even if the viewer rewinds.

    Attributes:
        name: What the window calls it.
        decide: Gives the decision for an observation, or ``None`` to stop the episode there.
        length: How many actions it has, if that is known beforehand.
    """

    name: str
    decide: Callable[[Any], Decision | None]
    length: int | None = None


class AgentLike(Protocol):
    """The methods of a `ninja_agents` agent. This package must not import that one."""

    def seed(self, seed: int) -> None: ...

    def predict(
        self, obs: Any, state: Any, episode_start: NDArray[np.bool_], deterministic: bool
    ) -> tuple[Any, Any]: ...

    def appraise(self, obs: Any, state: Any) -> tuple[NDArray[np.float32], float] | None: ...


def agent_controller(
    name: str, agent: AgentLike, env: gym.Env[Any, Any], *, deterministic: bool
) -> Controller:
    """Seed and call an agent just as an evaluation does, so that it plays the same episode."""
    ninja, state = ninja_env_of(env), None
    names = ninja.layout.actions

    def decide(observation: Any) -> Decision:
        nonlocal state
        if starting := ninja.game.steps == 0:
            agent.seed(ninja.game.seed)
        appraisal = agent.appraise(observation, state)
        choice, state = agent.predict(observation, state, np.array([starting]), deterministic)
        action = whole_number(f"Agent {name!r}: action", choice, 0, len(names) - 1)
        if appraisal is None:
            return Decision(action)
        probabilities, value = appraisal
        shares = tuple(map(float, probabilities))
        return Decision(action, PolicyReadout(names, shares, action, float(value)))

    return Controller(name, decide)


def replay_controller(
    name: str, actions: Sequence[int], readouts: Sequence[PolicyReadout] = ()
) -> Controller:
    """Play a replay's actions, with a readout for each if there are any."""
    decisions = starmap(Decision, zip_longest(actions, readouts))
    return Controller(name, lambda _: next(decisions, None), len(actions))
