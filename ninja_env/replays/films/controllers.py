"""Controllers, which choose the actions of a watched episode from an agent or a replay."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import whole_number
from ninja_env.envs import ninja_env_of
from ninja_env.ui import PolicyReadout

Policy: TypeAlias = Callable[[Any], Any]
"""A function that returns the action for an observation."""


class Decision(NamedTuple):
    """The next action, and the policy's output for the window if there is any."""

    action: Any
    readout: PolicyReadout | None = None


class Controller(ABC):
    """Chooses one episode's actions. It is asked once per step, even if the viewer rewinds.

    Attributes:
        name: What the window calls it.
        length: How many actions it has, if that is known beforehand.
    """

    def __init__(self, name: str, length: int | None = None) -> None:
        self.name = name
        self.length = length

    def begin(self, seed: int) -> None:  # noqa: B027
        """Runs after the env has been reset with this seed."""

    @abstractmethod
    def decide(self, observation: Any) -> Decision | None:
        """Return the next decision, or ``None`` to stop the episode here."""


class PolicyController(Controller):
    """Gets its actions from a plain function of the observation."""

    def __init__(self, act: Policy) -> None:
        super().__init__("")
        self._act = act

    def decide(self, observation: Any) -> Decision:
        return Decision(self._act(observation))


class AgentLike(Protocol):
    """The methods of a `ninja_agents` agent. This package must not import that one."""

    def seed(self, seed: int) -> None: ...

    def predict(
        self, obs: Any, state: Any, episode_start: NDArray[np.bool_], deterministic: bool
    ) -> tuple[Any, Any]: ...

    def appraise(self, obs: Any, state: Any) -> tuple[NDArray[np.float32], float] | None: ...


class AgentController(Controller):
    """Seeds and calls an agent just as an evaluation does, so that it plays the same episode."""

    def __init__(
        self, name: str, agent: AgentLike, env: gym.Env[Any, Any], *, deterministic: bool
    ) -> None:
        super().__init__(name)
        self._agent = agent
        self._action_names = ninja_env_of(env).layout.actions
        self._deterministic = deterministic
        self._state: Any = None
        self._starting = True

    def begin(self, seed: int) -> None:
        self._agent.seed(seed)
        self._state, self._starting = None, True

    def decide(self, observation: Any) -> Decision:
        appraisal = self._agent.appraise(observation, self._state)
        choice, self._state = self._agent.predict(
            observation, self._state, np.array([self._starting]), self._deterministic
        )
        self._starting = False
        action = whole_number(
            f"Agent {self.name!r}: action", choice, 0, len(self._action_names) - 1
        )
        if appraisal is None:
            return Decision(action)
        probabilities, value = appraisal
        shares = tuple(map(float, probabilities))
        return Decision(action, PolicyReadout(self._action_names, shares, action, float(value)))


class ReplayController(Controller):
    """Plays a replay's actions, with a readout for each if there are any."""

    def __init__(
        self, name: str, actions: Sequence[int], readouts: Sequence[PolicyReadout] = ()
    ) -> None:
        super().__init__(name, len(actions))
        self._actions = iter(actions)
        self._readouts = iter(readouts)

    def decide(self, observation: Any) -> Decision | None:
        action = next(self._actions, None)
        return None if action is None else Decision(action, next(self._readouts, None))
