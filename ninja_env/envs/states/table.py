"""One level as a Markov decision process."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import Game, SettingError, clone, state_key, whole_number
from ninja_env.envs.env import ninja_env_of
from ninja_env.envs.states.rolls import EveryRoll, Faces

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TRANSITION = np.dtype(
    [
        *(("choice", np.int64), ("probability", float)),
        *(("next_state", np.int64), ("reward", float), ("cell", np.int64)),
    ]
)
"""One transition. ``choice`` is ``state * n_actions + action``, and the player ends on ``cell``."""

Transitions = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class SolverLimitError(SettingError):
    """A level is too large to solve exactly, or its rules depend on more than its states."""


class Origin(NamedTuple):
    """How a state was first reached."""

    state: int
    action: int
    faces: Faces


@dataclass(frozen=True, eq=False, repr=False)
class TransitionTable:
    """The numbered states that a level can reach, and where each action leads from each state.

    States 1 and 2 are the terminal states, `won` and `lost`. Each leads to itself, with no reward.

    Attributes:
        start: The state of the env from which the table was made.
        action_names: What each action does.
    """

    start: ClassVar[int] = 0
    won: ClassVar[int] = 1
    lost: ClassVar[int] = 2
    ends: ClassVar[tuple[int, int]] = (won, lost)

    action_names: tuple[str, ...]
    _transitions: NDArray[Any]
    _numbers: dict[Any, int]
    _origins: list[Origin | Game | None]

    @property
    def n_states(self) -> int:
        return len(self._origins)

    @property
    def n_actions(self) -> int:
        return len(self.action_names)

    @cached_property
    def matrices(self) -> list[csr_array]:
        """For each action, the sparse matrix of probabilities from state (row) to next state."""
        return [self.stacked[action :: self.n_actions] for action in range(self.n_actions)]

    @cached_property
    def rewards(self) -> NDArray[np.float64]:
        """The expected reward of each action (column) in each state (row)."""
        rows = self._transitions
        expected = np.bincount(rows["choice"], rows["probability"] * rows["reward"])
        return np.asarray(expected, float).reshape(self.n_states, self.n_actions)

    @cached_property
    def P(self) -> Transitions:  # noqa: N802
        """As in FrozenLake: ``P[state][action]`` lists (probability, next state, reward, done)."""
        table: Transitions = {
            state: {action: [] for action in range(self.n_actions)}
            for state in range(self.n_states)
        }
        for state, action, probability, after, reward, _ in self.rows():
            table[state][action].append((probability, after, reward, after in self.ends))
        return table

    def state_of(self, env: gym.Env[Any, Any]) -> int:
        """Return the number of the state that an env is in."""
        state = self.find_state(ninja_env_of(env).started_game("state_of"))
        if state is None:
            raise SettingError(
                "The env is in no state of this table: it has another level or other rules. "
                "To play one level with new dice, pass level= or num_levels=1."
            )
        return state

    def describe(self, state: int) -> str:
        """Return a state's map and each creature's health, as text."""
        state = whole_number("state", state, 0, self.n_states - 1)
        if state in self.ends:
            return "won" if state == self.won else "lost"
        dungeon = self.game_in(state).dungeon
        health = [f"{each.name} {each.health}/{each.max_health}" for each in dungeon.creatures]
        return f"{dungeon.to_text()}\n{', '.join(health)}"

    def __repr__(self) -> str:
        return f"<TransitionTable of {self.n_states:,} states and {self.n_actions} actions>"

    @cached_property
    def stacked(self) -> csr_array:
        """All the transition matrices in one, with a row for each pair of state and action."""
        from scipy.sparse import csr_array  # on demand, since `ninja-env --help` imports this

        rows = self._transitions
        shape = (self.n_states * self.n_actions, self.n_states)
        return csr_array((rows["probability"], (rows["choice"], rows["next_state"])), shape)

    def rows(self) -> list[tuple[int, int, float, int, float, int]]:
        """Each transition's state, action, probability, next state, reward and cell."""
        return [(*divmod(row[0], self.n_actions), *row[1:]) for row in self._transitions.tolist()]

    def find_state(self, game: Game) -> int | None:
        if game.over:
            return self.won if game.won else self.lost
        return self._numbers.get(state_key(game))

    def game_in(self, state: int) -> Game:
        """Rebuild a state's game by replaying its path, which saves storing every game."""
        way = []
        while isinstance(origin := self._origins[state], Origin):
            way.append(origin)
            state = origin.state
        assert origin is not None
        game = origin
        for _, action, faces in reversed(way):
            game = clone(game, EveryRoll(faces))
            game.step(action)
        return game
