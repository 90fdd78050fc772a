"""One level as a Markov decision process."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import Game, SettingError, brief, clone, state_key, whole_number
from ninja_env.envs.states.rolls import EveryRoll, Faces

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TRANSITION = np.dtype(
    [
        *(("state", np.int64), ("action", np.int64), ("probability", float)),
        *(("next_state", np.int64), ("reward", float), ("cell", np.int64), ("wins", bool)),
    ]
)
"""One transition, which leaves the player on ``cell``."""
WON, LOST = 1, 2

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

    A terminal state leads to itself, with no reward. The table of an env with numbered states has
    that env's numbers. In any other, the terminal states are `won` and `lost`.

    Attributes:
        action_names: What each action does.
        start: The state of the env from which the table was made.
    """

    action_names: tuple[str, ...]
    _transitions: NDArray[Any]
    _numbers: dict[Any, int]
    _origins: list[Origin | Game | None]
    start: int = 0
    _is_by_cell: bool = False

    @property
    def won(self) -> int:
        return self._only_end(WON)

    @property
    def lost(self) -> int:
        return self._only_end(LOST)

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
        return self._mean_of("reward")

    @cached_property
    def wins(self) -> NDArray[np.float64]:
        """The chance that each action (column) in each state (row) wins at once."""
        return self._mean_of("wins")

    @cached_property
    def P(self) -> Transitions:  # noqa: N802
        """As in FrozenLake: ``P[state][action]`` lists (probability, next state, reward, done)."""
        actions = range(self.n_actions)
        table: Transitions = {state: {x: [] for x in actions} for state in range(self.n_states)}
        chances = defaultdict[tuple[int, int, int, float], float](float)
        for state, action, probability, after, reward, *_ in self._transitions.tolist():
            chances[state, action, after, reward] += probability
        for (state, action, after, reward), probability in chances.items():
            table[state][action].append((probability, after, reward, self.is_terminal(after)))
        return table

    def is_terminal(self, state: int) -> bool:
        return self._origins[state] is None

    def state_of(self, env: gym.Env[Any, Any]) -> int:
        """Return the number of the state that an env is in."""
        inner: Any = getattr(env, "unwrapped", None)
        if not hasattr(inner, "started_game"):
            raise SettingError(f"env={brief(env)}: pass one env, as gym.make gives.")
        state = self.find_state(inner.started_game("state_of"))
        if state is None:
            raise SettingError(
                "The env is in no state of this table: it has another level or other rules. "
                "To play one level with new dice, pass level= or num_levels=1."
            )
        return state

    def describe(self, state: int) -> str:
        """Return a state's map and each creature's health, as text."""
        state = whole_number("state", state, 0, self.n_states - 1)
        if self.is_terminal(state):
            return "terminal" if self._is_by_cell else "won" if state == WON else "lost"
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
        return csr_array((rows["probability"], (self._choices(), rows["next_state"])), shape)

    def expected(self, state: int, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mean value of where each action leads. Slicing `stacked` would take far longer."""
        matrix = self.stacked
        bounds = matrix.indptr[state * self.n_actions : (state + 1) * self.n_actions + 1]
        rows = slice(bounds[0], bounds[-1])
        terms = matrix.data[rows] * values[matrix.indices[rows]]
        return np.add.reduceat(terms, bounds[:-1] - bounds[0])

    def find_state(self, game: Game) -> int | None:
        if not game.over:
            return self._numbers.get(state_key(game))
        if self._is_by_cell:
            return cell_of(game) if self.is_terminal(cell_of(game)) else self.n_states - 1
        return WON if game.won else LOST

    def by_cell(self, states: list[int | None]) -> TransitionTable:
        """Return the table with its states in this order, which begins with one for each cell.

        An episode ends in the state of its last cell if that is ``None``, and else in a last one.
        """
        numbers = np.full(self.n_states, -1)
        is_terminal = np.array([state is None for state in states])
        numbers[[state for state in states if state is not None]] = np.flatnonzero(~is_terminal)
        rows = self._transitions[numbers[self._transitions["state"]] >= 0]
        after = numbers[rows["next_state"]]
        ends = np.where(is_terminal[rows["cell"]], rows["cell"], len(states))
        rows["state"], rows["next_state"] = numbers[rows["state"]], np.where(after < 0, ends, after)
        origins = [None if state is None else self._origins[state] for state in states]
        origins = [
            x._replace(state=numbers[x.state]) if isinstance(x, Origin) else x for x in origins
        ]
        origins += [None] * bool(len(states) in rows["next_state"])
        keys = {key: int(numbers[state]) for key, state in self._numbers.items()}
        rows = np.concatenate([rows, loops_of(origins, self.n_actions)])
        return TransitionTable(self.action_names, rows, keys, origins, int(numbers[0]), True)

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

    def _choices(self) -> NDArray[np.int64]:
        rows = self._transitions
        return np.asarray(rows["state"] * self.n_actions + rows["action"])

    def _mean_of(self, column: str) -> NDArray[np.float64]:
        rows = self._transitions
        means = np.bincount(self._choices(), rows["probability"] * rows[column])
        return np.asarray(means, float).reshape(self.n_states, self.n_actions)

    def _only_end(self, state: int) -> int:
        if self._is_by_cell:
            raise SettingError(
                "This table has an end for each pit and exit: use is_terminal(state)."
            )
        return state


def loops_of(origins: Sequence[Origin | Game | None], actions: int) -> NDArray[Any]:
    """The transitions of the terminal states."""
    ends = [state for state, origin in enumerate(origins) if origin is None]
    rows = [(end, action, 1.0, end, 0.0, 0, False) for end in ends for action in range(actions)]
    return np.array(rows, TRANSITION)


def cell_of(game: Game) -> int:
    """The player's cell, counted row by row."""
    dungeon = game.dungeon
    return int(dungeon.player.y * dungeon.width + dungeon.player.x)
