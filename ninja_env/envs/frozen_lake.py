"""What code that was written for FrozenLake reads from ``env.unwrapped``."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import Game, SettingError, whole_number
from ninja_env.envs.observers import DISCRETE

if TYPE_CHECKING:
    from ninja_env.envs.states import DiscreteObserver, Transitions

_LAKE_SIGNS = str.maketrans("@.O>", "SFHG")


class FrozenLakeAttributes:
    """An env has these only with ``obs_mode="discrete"``."""

    observer: Any
    obs_mode: str

    if TYPE_CHECKING:

        def started_game(self, wanted: str) -> Game: ...

    @property
    def P(self) -> Transitions:  # noqa: N802
        """``P[state][action]`` lists (probability, next state, reward, done).

        It describes the game, so editing it changes no step.
        """
        return self._transitions

    @property
    def initial_state_distrib(self) -> NDArray[np.float64]:
        """The chance that an episode starts in each state."""
        chances = np.eye(1, self.states.table.n_states, self.states.table.start).ravel()
        chances.flags.writeable = False  # An edit would change no reset.
        return chances

    @property
    def desc(self) -> NDArray[np.bytes_]:
        """The map at the start, with FrozenLake's letters for the signs that it has too."""
        return np.array(
            [[x.encode() for x in row.translate(_LAKE_SIGNS)] for row in self.states.rows]
        )

    @property
    def nrow(self) -> int:
        """The map's height."""
        return len(self.states.rows)

    @property
    def ncol(self) -> int:
        """The map's width."""
        return len(self.states.rows[0])

    @property
    def s(self) -> int:
        """The present state. Assign one to go on from there, with the same dice and step count."""
        return self.states.look(self.started_game("s"))

    @s.setter
    def s(self, state: int) -> None:
        states, game = self.states, self.started_game("s")
        if states.table.is_terminal(
            state := whole_number("s", state, 0, states.table.n_states - 1)
        ):
            raise SettingError(f"s={state} is terminal, so no step follows: choose another state.")
        states.put(game, state)

    @cached_property
    def _transitions(self) -> Transitions:
        return replace(self.states.table).P

    @property
    def states(self) -> DiscreteObserver:
        if self.obs_mode != DISCRETE:
            raise AttributeError("Only an env with obs_mode='discrete' has numbered states.")
        states: DiscreteObserver = self.observer
        return states
