"""The best possible play of one level, by value iteration, and the cost of any other move."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ninja_env.engine import Game, SettingError, brief, real_number, state_key, whole_number
from ninja_env.envs import DISCRETE, NO_LIMIT, ninja_env_of, step_limit_of
from ninja_env.envs.states import MAX_STATES, SolverLimitError, TransitionTable, check_size, explore

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TIE = 1e-10
"""Probabilities, or expected steps, that are closer than this count as equal."""

Values = NDArray[np.float64]

_TOLERANCE = 1e-14
_MAX_SWEEPS = 100_000
_MOST_CACHED_STATES = 60_000
_MOST_KEPT_VALUES = 30_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The optimal policy and values when only winning counts, with no discount.

    Its arrays are for as many steps as were left when it was solved. `at` is for fewer.

    Attributes:
        values: V*, the best possible probability of winning, by state. It is 0 in the
            terminal states, since nothing more can be won there.
        q_values: Q*, that probability after each action (column) in each state (row).
        policy: The best action by state: of those most likely to win, the one with the fewest
            expected steps.
        steps: How many more steps that policy takes on average, by state. It is infinite where
            the episode may never end.
        steps_left: How many steps the limit allowed, or ``None`` if there is no limit.
    """

    table: TransitionTable
    values: Values
    q_values: Values
    policy: NDArray[np.intp]
    steps: Values
    steps_left: int | None = None
    _earlier: tuple[tuple[Values, Values], ...] = ()  # values and steps, with 0, 1, ... steps left

    def covers(self, steps_left: int | None) -> bool:
        """Whether `at` takes this many steps."""
        return steps_left == self.steps_left or 0 < (steps_left or 0) <= (self.steps_left or 0)

    def at(self, state: int, steps_left: int | None) -> tuple[Values, int]:
        """Q* and the best action in a state, when only so many steps are left."""
        state = whole_number("state", state, 0, self.table.n_states - 1)
        if steps_left != self.steps_left:
            left = whole_number("steps_left", steps_left, 1, self.steps_left or 0)
            if left < len(self._earlier):
                values, steps = (self.table.expected(state, x) for x in self._earlier[left - 1])
                q_values, lengths = _ahead(self.table.wins[[state]], values, steps)
                return q_values[:, 0], int(_quickest(lengths)[0])
        return self.q_values[state], int(self.policy[state])

    @property
    def win_probability(self) -> float:
        """The best possible probability of winning from the start."""
        return float(self.values[self.table.start])

    @property
    def expected_steps(self) -> float:
        """The mean length of an optimal episode, won or lost."""
        return float(self.steps[self.table.start])

    def __repr__(self) -> str:
        return f"<Solution of {self.table.n_states:,} states: wins {self.win_probability:.2%}>"


def transition_table(env: gym.Env[Any, Any], *, max_states: int = MAX_STATES) -> TransitionTable:
    """Build the table of all states reachable from an env's state, without changing the env."""
    game, inner = game_of(env), ninja_env_of(env)
    if inner.obs_mode == DISCRETE:
        check_size(game, max_states)
        return replace(inner.states.table, start=inner.s)
    return replace(explore([game], max_states))  # The caller may edit what it has cached.


def game_of(env: gym.Env[Any, Any]) -> Game:
    """Return an env's game, which must have started and not yet ended."""
    game = ninja_env_of(env).started_game("the solver")
    if not ninja_env_of(env).action_map.is_identity:
        raise SettingError("The solver numbers the game's own actions: leave out spaces_of.")
    if game.over:
        raise ResetNeeded("The game has ended: call reset() before using the solver.")
    return game


def solve(env: gym.Env[Any, Any], *, max_states: int = MAX_STATES) -> Solution:
    """Solve the level of an env from its present state. The env is left as it is."""
    return solution_of(transition_table(env, max_states=max_states), steps_left_in(env))


def steps_left_in(env: gym.Env[Any, Any]) -> int | None:
    """How many more steps an env's limit allows, or ``None`` if it has none."""
    limit, steps = step_limit_of(env), ninja_env_of(env).game.steps
    if 0 < limit <= steps:
        raise ResetNeeded("The episode is out of steps: call reset() before using the solver.")
    return None if limit == NO_LIMIT else limit - int(steps)


def solution_of(table: TransitionTable, steps_left: int | None) -> Solution:
    """Maximise the probability of winning, then break ties by the fewest expected steps.

    Sweep ``n`` gives the exact answer for ``n`` steps left, so a step limit only ends the sweeps.
    """
    states, choices = np.arange(table.n_states), _by_action(table)
    is_end = np.array([table.is_terminal(state) for state in range(table.n_states)])
    # With no limit, an episode in which every attack misses goes on for ever.
    is_stuck = ~_leads_to(is_end, table.stacked) & (steps_left is None)
    values, steps, earlier = np.zeros(len(states)), np.zeros(len(states)), []
    for sweep in range(1, _MAX_SWEEPS + 1):
        before = values, steps
        if steps_left is not None:
            earlier.append(before)
        q_values, lengths = _ahead(table.wins, choices @ values, choices @ steps)
        values, steps = q_values.max(axis=0), lengths.min(axis=0) * ~(is_end | is_stuck)
        if sweep == steps_left or all(map(_has_settled, before, (values, steps))):
            break
        if sweep == _MAX_SWEEPS or len(earlier) * len(states) > _MOST_KEPT_VALUES:
            raise _unsettled(sweep)
    policy = _quickest(lengths)
    steps = np.where(_leads_to(is_stuck, choices[policy * len(states) + states]), np.inf, steps)
    best, by_state = q_values.max(axis=0), np.ascontiguousarray(q_values.T)
    return Solution(table, best, by_state, policy, steps, steps_left, tuple(earlier))


def _ahead(wins: Values, values: Values, steps: Values) -> tuple[Any, Any]:
    """Return each action's (row's) chance of a win and, if none is better, its expected steps.

    ``values`` and ``steps`` are what each action leads to on average.
    """
    q_values = (values.reshape(wins.T.shape) + wins.T).clip(max=1.0)
    # Waiting is often as safe as moving, so without a cost for each step the policy could loop.
    lengths = 1.0 + steps.reshape(q_values.shape)
    return q_values, np.where(q_values >= q_values.max(axis=0) - TIE, lengths, np.inf)


def _quickest(lengths: Values) -> NDArray[np.intp]:
    """Near-ties go to the first action, so that rounding cannot make machines play differently."""
    return np.argmax(lengths <= lengths.min(axis=0) * (1 + TIE), axis=0)  # type: ignore[no-any-return]


def _by_action(table: TransitionTable) -> csr_array:
    """The rows are grouped by action, because NumPy's maximum over a short last axis is slow."""
    return table.stacked[np.arange(table.stacked.shape[0]).reshape(table.n_states, -1).T.ravel()]


def _has_settled(before: Values, now: Values) -> bool:
    return bool(abs(now - before).max() <= _TOLERANCE * max(1.0, abs(now).max()))


def _unsettled(sweeps: int) -> SolverLimitError:
    return SolverLimitError(
        f"Value iteration has not settled after {sweeps:,} sweeps, because episodes can last "
        "almost for ever. Lower miss_chance or the step limit, or value_iteration's gamma."
    )


def _leads_to(found: NDArray[np.bool_], choices: csr_array) -> NDArray[np.bool_]:
    """Mark the states that can reach a state in ``found``.

    ``choices`` is a transition matrix with one or more rows for each state.
    """
    while True:
        more: NDArray[np.bool_] = found | (choices @ found).reshape(len(found), -1).any(axis=1)
        if (more == found).all():
            return found
        found = more


def value_iteration(table: TransitionTable, gamma: float) -> tuple[Values, Values]:
    """Return V* and Q* for the table's rewards, with the discount ``gamma``."""
    if not isinstance(table, TransitionTable):
        raise SettingError(f"table={brief(table)}: pass a TransitionTable, such as solution.table.")
    onward, gains = real_number("gamma", gamma, 0, 1) * _by_action(table), table.rewards.T.ravel()
    values = np.zeros(table.n_states)
    for _ in range(_MAX_SWEEPS):
        q_values = (gains + onward @ values).reshape(table.n_actions, -1)
        before, values = values, q_values.max(axis=0)
        if _has_settled(before, values):
            return values, np.ascontiguousarray(q_values.T, float)
    raise _unsettled(_MAX_SWEEPS)


class SolutionMemory:
    """Caches the latest solutions for one id, since the agents in an evaluation share its levels.

    It is not global, because two games with different rules can have the same state key.
    """

    def __init__(self, max_states: int = MAX_STATES) -> None:
        self._limit = max_states
        self._solutions: dict[Any, Solution] = {}

    def solve(self, game: Game, steps_left: int | None) -> Solution:
        """Return the solution from a game's current state."""
        solutions, key = self._solutions, (state_key(game), steps_left)
        solution = solutions.pop(key, None) or solution_of(explore([game], self._limit), steps_left)
        solutions[key] = solution
        while sum(each.table.n_states for each in solutions.values()) > _MOST_CACHED_STATES:
            del solutions[next(iter(solutions))]
        return solution


class RegretMeter:
    """Follows a game that has just been reset, and gives the optimal values wherever it is.

    A move's regret is the best of them less its own. In expectation, an episode's regrets add up to
    the optimal win probability less the player's, so they give no credit for luck.
    """

    def __init__(self, game: Game, step_limit: int, memory: SolutionMemory) -> None:
        self._game, self._limit = game, None if step_limit == NO_LIMIT else step_limit
        self.solution = memory.solve(game, self._limit)

    def q_values(self) -> tuple[float, ...]:
        """Return Q* of each action. Whoever stops playing here gives up the highest."""
        game, table = self._game, self.solution.table
        state = table.find_state(game) if game.steps else table.start
        if state is None:
            raise SettingError(
                f"Seed {game.seed} reached a state at step {game.steps} that the solver did not "
                "foresee. Keep your pieces' state in their attributes, or pass --no-regret."
            )
        if game.steps == self._limit:
            return (0.0,) * table.n_actions
        steps_left = self._limit and self._limit - int(game.steps)
        return tuple(self.solution.at(state, steps_left)[0].tolist())
