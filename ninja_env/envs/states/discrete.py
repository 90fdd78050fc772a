"""``obs_mode="discrete"``: the number of the state, laid out as on FrozenLake."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import Any

import numpy as np
from gymnasium import spaces

from ninja_env.engine import Game, SettingError, clone, copy_into, state_key
from ninja_env.envs.layout import Layout
from ninja_env.envs.observers import Observer, Recording
from ninja_env.envs.states.exploring import MAX_STATES, explore, placements
from ninja_env.envs.states.table import TransitionTable, cell_of

_STARTS_COMPARED = 100
_ONE_LEVEL = (
    "A table, or obs_mode='discrete', needs one level with one start, and seeds give this env "
    "several: use Ninja/Tabular-v0, or pass one level= without scatter."
)
_NO_PART_OF_A_STATE = ("rules", "next_rules", "pool", "ledger", "steps")
_SEED_SERIES = ("seed", "_first_seed", "_episodes")


class DiscreteObserver(Observer):
    """Numbers the states of a game that has only one level. It never changes, so copies share it.

    State ``y * width + x`` is the nearest to the start of those with the player on that cell. If
    there is none, as on a wall or an exit, it is a terminal state. The other states follow. The
    last is terminal if an episode can end on a cell that has a state of its own.

    Attributes:
        table: The solver's table, in these numbers.
        rows: The map at the start.
    """

    def __init__(self, game: Game, layout: Layout, whole: Layout) -> None:
        super().__init__(game, layout, whole)
        self._game = first = _only_start(game)
        self.rows = first.dungeon.to_text().splitlines()
        ranked = _ranked(table := explore([first], MAX_STATES), 0)
        # FrozenLake has values for the cells that no way leads to, too.
        reached, count = {cell for cell, _ in ranked}, table.n_states
        moved = placements(first).values()
        if apart := [x for x in moved if not x.over and cell_of(x) not in reached]:
            ranked += _ranked(table := explore([first, *apart], MAX_STATES), count)
        states: list[int | None] = [None] * len("".join(self.rows))
        for cell, state in ranked:
            if states[cell] is None:
                states[cell] = state
            else:
                states.append(state)
        self.table = table.by_cell(states)

    def make_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.table.n_states)

    def look(self, game: Game) -> int:
        state = self.table.find_state(game)
        if state is None or not self._has_our_rules(game):
            raise SettingError(
                "The game is in none of this env's states, since it was changed or restored from "
                "an env with other keywords: use obs_mode='grid' for that."
            )
        return state

    def read(self, games: Sequence[Game], recorded: Recording, out: Any = None) -> Any:
        return np.array(super().read(games, recorded), np.int64)

    def put(self, game: Game, state: int) -> None:
        """Put a game in a state that is not terminal. It keeps what is no part of a state."""
        kept = {name: getattr(game, name) for name in (*_NO_PART_OF_A_STATE, *_SEED_SERIES)}
        copy_into(self.table.game_in(state), game, game.dungeon.dice)
        for name, value in kept.items():
            setattr(game, name, value)

    def __deepcopy__(self, memo: Any) -> DiscreteObserver:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return DiscreteObserver, (self._game, self.layout, self.whole)

    def _has_our_rules(self, game: Game) -> bool:
        ours, theirs = self._game.ledger.table, game.ledger.table
        is_paid_alike = ours is theirs or ours.named_weights() == theirs.named_weights()
        return is_paid_alike and game.rules.values == self._game.rules.values


@lru_cache(maxsize=2)
def _ranked(table: TransitionTable, first: int) -> tuple[tuple[int, int], ...]:
    """The cell and number of each state from ``first`` on, in an order that no slip changes."""
    ranks = []
    for state in filterfalse(table.is_terminal, range(first, table.n_states)):
        dungeon = (game := table.game_in(state)).dungeon
        fighters = [(x.cell, x.health, x.attack_power, x.defence) for x in dungeon.creatures]
        now, actors = dungeon.scheduler.now, dungeon.scheduler.actors()
        turns = [(x.time - now, type(x).__name__, getattr(x, "cell", 0)) for x in actors]
        things = [(x.cell, x.name) for x in (*dungeon.creatures, *dungeon.loose)]
        ranks.append((game.steps, fighters, things, turns, cell_of(game), state))
    return tuple(rank[-2:] for rank in sorted(ranks))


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
