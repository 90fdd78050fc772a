"""``obs_mode="discrete"``: the number of the state, laid out as on FrozenLake."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ninja_env.engine import Game, SettingError, clone, copy_into, state_key
from ninja_env.envs.layout import Layout
from ninja_env.envs.observers import GameReader
from ninja_env.envs.states.exploring import MAX_STATES, cell_of, explore, placements
from ninja_env.envs.states.table import Transitions, TransitionTable

_STARTS_COMPARED = 100
_ONE_LEVEL = (
    "A table, or obs_mode='discrete', needs one level with one start, and seeds give this env "
    "several: use Ninja/Tabular-v0, or pass one level= without scatter."
)
_NO_PART_OF_A_STATE = (
    "rules",
    "next_rules",
    "pool",
    "ledger",
    "seed",
    "steps",
    "_first_seed",
    "_episodes",
)
_ENDS = TransitionTable.ends


class DiscreteObserver:
    """Numbers the states of a game that has only one level. It never changes, so copies share it.

    State ``y * width + x`` is the nearest to the start of those with the player on that cell. If
    there is none, as on a wall or an exit, it is a terminal state. The other states follow. The
    last is terminal if an episode can end on a cell that has a state of its own.

    Attributes:
        count: The number of states.
        start: The number of the first state of every episode.
        rows: The map at the start.
    """

    def __init__(self, game: Game) -> None:
        self._game = first = _only_start(game)
        self.rows = first.dungeon.to_text().splitlines()
        self._table = table = explore([first], MAX_STATES)
        ranked = self._ranked(range(table.n_states))
        # FrozenLake has values for the cells that no way leads to, too.
        reached = {cell for cell, _ in ranked}
        moved = placements(first).values()
        if apart := [x for x in moved if not x.over and cell_of(x) not in reached]:
            self._table = explore([first, *apart], MAX_STATES)
            ranked += self._ranked(range(table.n_states, self._table.n_states))

        self._states: list[int | None] = [None] * len("".join(self.rows))  # in the table
        for cell, state in ranked:
            if self._states[cell] is None:
                self._states[cell] = state
            else:
                self._states.append(state)
        self._numbers = {state: number for number, state in enumerate(self._states)}
        self.start = self._numbers[table.start]
        ends = [cell for *_, after, _, cell in self._rows() if after in _ENDS]
        self.count = len(self._states) + any(self._states[cell] is not None for cell in ends)

    def make_space(self) -> spaces.Space[Any]:
        """A new space for one observation."""
        return spaces.Discrete(self.count)

    def make_reader(self, games: Sequence[Game], whole: Layout) -> GameReader:
        """What turns these games into observations."""
        return GameReader(self, games, whole)

    def describe(self, game: Game) -> int:
        """The number of the state that a game is in."""
        if game.over:
            return self._end_on(cell_of(game))
        state = self._table.find_state(game)
        if state is None or not self._has_our_rules(game):
            raise SettingError(
                "The game is in none of this env's states, since it was changed or restored from "
                "an env with other keywords: use obs_mode='grid' for that."
            )
        return self._numbers[state]

    def batch_of(self, observations: list[int]) -> Any:
        return np.array(observations, np.int64)

    def pick(self, batch: Any, index: int) -> Any:
        """One observation of a batch."""
        return int(batch[index])

    def is_terminal(self, number: int) -> bool:
        return number >= len(self._states) or self._states[number] is None

    def put(self, game: Game, number: int) -> None:
        """Put a game in a state that is not terminal. It keeps what is no part of a state."""
        state = self._states[number]
        assert state is not None
        kept = {name: getattr(game, name) for name in _NO_PART_OF_A_STATE}
        copy_into(self._table.game_in(state), game, game.dungeon.dice)
        for name, value in kept.items():
            setattr(game, name, value)

    def transitions(self) -> Transitions:
        """A new ``P``."""
        actions = range(self._table.n_actions)
        chances: dict[tuple[int, int], dict[tuple[int, float, bool], float]] = {
            (number, action): {(number, 0.0, True): 1.0} if self.is_terminal(number) else {}
            for number in range(self.count)
            for action in actions
        }
        for state, action, probability, after, reward, cell in self._rows():
            done, results = after in _ENDS, chances[self._numbers[state], action]
            result = self._end_on(cell) if done else self._numbers[after], reward, done
            results[result] = results.get(result, 0.0) + probability
        return {
            number: {x: [(p, *each) for each, p in chances[number, x].items()] for x in actions}
            for number in range(self.count)
        }

    def __deepcopy__(self, memo: Any) -> DiscreteObserver:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return DiscreteObserver, (self._game,)

    def _has_our_rules(self, game: Game) -> bool:
        ours, theirs = self._game.ledger.table, game.ledger.table
        is_paid_alike = ours is theirs or ours.named_weights() == theirs.named_weights()
        return is_paid_alike and game.rules.values == self._game.rules.values

    def _rows(self) -> list[tuple[int, int, float, int, float, int]]:
        return [row for row in self._table.rows() if row[0] not in _ENDS]

    def _end_on(self, cell: int) -> int:
        return cell if self._states[cell] is None else len(self._states)

    def _ranked(self, states: range) -> list[tuple[int, int]]:
        """Each state's cell and number. Their order is not the search's, which `slip` changes."""
        ranks = []
        for state in (each for each in states if each not in _ENDS):
            dungeon = (game := self._table.game_in(state)).dungeon
            creatures = [
                (x.cell, x.health, x.attack_power, x.defence, x.time - dungeon.scheduler.now)
                for x in dungeon.creatures
            ]
            ranks.append((game.steps, creatures, dungeon.to_text(), cell_of(game), state))
        return [rank[-2:] for rank in sorted(ranks)]


def _only_start(game: Game) -> Game:
    """A copy of a game at the start of an episode, which must be the same for every seed."""
    first = clone(game)
    first.reset(0)
    key = state_key(first)
    for seed in range(1, _STARTS_COMPARED):
        first.reset(seed)
        if state_key(first) != key:
            raise SettingError(_ONE_LEVEL)
    if len(first.rules.text_levels) > 1:
        raise SettingError(_ONE_LEVEL)
    if first.dungeon.kinds.trail and first.ledger.table.named_weights().get("explore"):
        raise SettingError(
            "obs_mode='discrete' has no states for the visited cells, on which the reward "
            "'explore' depends: pass rewards={'explore': 0}."
        )
    return first
