"""Building a transition table, by playing every action under every roll of the dice."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np

from ninja_env.engine import (
    Dice,
    Game,
    Ledger,
    Point,
    RewardTable,
    SettingError,
    TrapTile,
    clone,
    dismantle,
    is_ours,
    state_key,
    whole_number,
)
from ninja_env.envs.presets import TINY_ID
from ninja_env.envs.states.hidden import NO_INTENT, refuse_any, watching
from ninja_env.envs.states.rolls import EveryRoll
from ninja_env.envs.states.table import (
    LOST,
    TRANSITION,
    WON,
    Origin,
    SolverLimitError,
    TransitionTable,
    cell_of,
    loops_of,
)

MAX_STATES = 20_000
"""The default limit on a table's states."""

_MOST_ALLOWED = 10_000_000
# Each state takes longer with more cells and pieces, so these limits keep a refusal quick.
_MAX_CELLS = 1024
_MAX_PIECES = 32
# One unit of work is one step of a level up to this size. A larger level's steps count for more.
_USUAL_CELLS, _USUAL_PIECES = 128, 8
_WORK_A_STATE = 8
_LEAST_WORK = 10_000
_TABLES_KEPT = 2
_LATEST: dict[Any, TransitionTable] = {}

_SMALLER = f"Use {TINY_ID}, or a small level with an enemy or two"
_RAISE = "For solve, you can raise max_states."


def explore(starts: Sequence[Game], max_states: int) -> TransitionTable:
    """Build the table of all states reachable from any of these states of one level.

    The states that an earlier one reaches get the lower numbers.
    """
    first, limit = starts[0], check_size(starts[0], max_states)
    key = _recipe(starts, limit)
    if (table := _LATEST.pop(key, None)) is None:
        with watching(first) as (reads, look_outside):
            search = _Search(limit, reads, look_outside)
            for game in starts:
                search.spread_from(game)
            table = search.finish(first.action_names())
    if key is not None:
        _LATEST[key] = table
        if len(_LATEST) > _TABLES_KEPT:
            del _LATEST[next(iter(_LATEST))]
    return table


def _recipe(starts: Sequence[Game], limit: int) -> tuple[Any, ...] | None:
    """All that a table depends on, since an evaluation asks for the same one many times.

    With a user's classes, which may read anything, that cannot be known.
    """
    game, dungeon = starts[0], starts[0].dungeon
    pieces = (*dungeon.creatures, *dungeon.loose, *dungeon.tiles.values())
    classes = dict.fromkeys(map(type, (game, *pieces)))
    if not all(map(is_ours, classes)):
        return None
    declared = [x for kind in classes for base in kind.__mro__ for x in vars(base).values()]
    changeable = [x for x in declared if isinstance(x, int | float | FunctionType)]
    rules = repr((game.rules.values, game.ledger.table.named_weights()))
    return (rules, limit, *classes, *changeable, *map(state_key, starts))


def placements(game: Game) -> dict[Point, Game]:
    """For the player's cell and each free one, a copy in which it has just stepped there."""
    dungeon, moved = game.dungeon, {}
    for point in (Point(x, y) for y in range(dungeon.height) for x in range(dungeon.width)):
        if point == dungeon.player.position:
            moved[point] = clone(game)
        elif dungeon.is_free(cell := dungeon.grid.cell_at(point)):
            moved[point] = twin = clone(game)
            twin.dungeon.move(twin.dungeon.player, cell)
            twin.dungeon.get_tile(point).update()  # This sets off a trap, or wins at the exit.
    return moved


def check_size(game: Game, max_states: Any) -> int:
    """Refuse a level that is clearly too large, and return ``max_states`` as an ``int``."""
    limit = whole_number("max_states", max_states, 3, _MOST_ALLOWED)
    ours = next(base for base in type(game).__mro__ if is_ours(base) and issubclass(base, Game))
    if not (game.solvable and ours.solvable):
        raise SolverLimitError(f"{game.title} cannot be solved exactly. {_SMALLER}.")
    dungeon = game.dungeon
    cells, pieces = _size_of(game)
    pieces -= sum(not (x.scheduled or isinstance(x, TrapTile)) for x in dungeon.tiles.values())
    if cells > _MAX_CELLS or pieces > _MAX_PIECES:
        raise SolverLimitError(
            f"This level has {cells:,} cells and {pieces:,} pieces, which make too many states: "
            f"the solver's limits are {_MAX_CELLS:,} and {_MAX_PIECES}. {_SMALLER}."
        )
    # Enemies follow the player, so only some placements of the creatures are reachable. Even so, a
    # level with more placements than the square of the limit is too large.
    floor = sum(not mask & dungeon.kinds.solid for mask in dungeon.grid.masks)
    if math.perm(floor, len(dungeon.creatures)) > max(limit, MAX_STATES) ** 2:
        raise SolverLimitError(
            f"{len(dungeon.creatures)} creatures on {floor} open cells make too many states: the "
            f"solver's limit is {limit:,}. {_SMALLER}. {_RAISE}"
        )
    return limit


def _size_of(game: Game) -> tuple[int, int]:
    """Return the numbers of cells and pieces in a game's level."""
    dungeon = game.dungeon
    pieces = len(dungeon.creatures) + len(dungeon.loose) + len(dungeon.tiles)
    return dungeon.width * dungeon.height, pieces


class _Search:
    """A breadth-first search, so the states near the start get the lowest numbers."""

    def __init__(
        self, max_states: int, hidden_reads: list[str], look_outside: Callable[[], None]
    ) -> None:
        self._look_outside = look_outside
        self._hidden_reads = hidden_reads
        self._max_states = max_states
        self._work_left: float = max(_LEAST_WORK, _WORK_A_STATE * max_states)
        self._numbers: dict[Any, int] = {}
        self._origins: list[Origin | Game | None] = []
        self._waiting: deque[tuple[int, Game]] = deque()
        self._dice = EveryRoll()
        self._work_a_step = 1.0
        self._rows: list[tuple[Any, ...]] = []

    def spread_from(self, game: Game) -> None:
        cells, pieces = _size_of(game)
        self._work_a_step = max(1.0, cells / _USUAL_CELLS, pieces / _USUAL_PIECES)
        root = clone(game, self._dice)
        # The `explore` reward depends on the visited cells, which a state leaves out.
        if root.dungeon.kinds.trail:
            table = RewardTable({**root.ledger.table.named_weights(), "explore": 0})
            root.ledger = Ledger(table, root.ledger.added_terms)
        key = state_key(root)
        if key not in self._numbers:
            self._add(key, root, root)
        if len(self._origins) == WON:
            self._origins += [None, None]
        while self._waiting:
            state, game = self._waiting.popleft()
            for action in range(len(game.action_names())):
                for result, probability in self._results(state, game, action).items():
                    self._rows.append((state, action, probability, *result))
            if self._origins[state] is not game:
                dismantle(game.dungeon)

    def finish(self, action_names: tuple[str, ...]) -> TransitionTable:
        if self._dice.splitmix_state:  # A function of `Dice` was called in place of its own.
            refuse_any(["A rule rolls by way of a stored function"])
        transitions = np.concatenate(
            [loops_of(self._origins, len(action_names)), np.array(self._rows, TRANSITION)]
        )
        return TransitionTable(action_names, transitions, self._numbers, self._origins)

    def _results(self, state: int, game: Game, action: int) -> dict[tuple[Any, ...], float]:
        """Return the probability of each way in which a `TRANSITION` can go on."""
        dice = self._dice
        results: dict[tuple[Any, ...], float] = {}
        for _ in dice.outcomes():
            self._work_left -= self._work_a_step
            if self._work_left < 0:
                raise self._refusal("takes more work than the solver allows for")
            after = clone(game, dice)
            after.dungeon.player.intent = NO_INTENT
            try:
                reward = after.step(action)
            finally:
                refuse_any(self._hidden_reads)
            if after.dungeon.depth != game.dungeon.depth:
                raise SolverLimitError(
                    f"{game.title} has several levels in an episode. {_SMALLER}."
                )
            ending = cell_of(after), after.won
            result = self._number(after, state, action), reward, *ending
            results[result] = results.get(result, 0.0) + dice.probability
        return results

    def _number(self, game: Game, before: int, action: int) -> int:
        dungeon = game.dungeon
        if game.over:
            number = WON if game.won else LOST
        elif (key := state_key(game)) in self._numbers:
            number = self._numbers[key]
        else:
            dungeon.events = []  # This makes later copies faster.
            return self._add(key, game, Origin(before, action, self._dice.faces))
        dismantle(dungeon)
        return number

    def _add(self, key: Any, game: Game, origin: Origin | Game) -> int:
        number = len(self._origins)
        if number >= self._max_states:
            raise self._refusal("has more than the solver's limit of")
        if not is_ours(type(game)):
            if number.bit_count() == 1:
                self._look_outside()
            shown = clone(game, Dice(0))
            with suppress(SettingError):  # The search goes on past the step limit.
                shown.stats(), shown.info()
            self._hidden_reads.clear()  # What only shows the game may read anything.
            if state_key(shown) != key:
                refuse_any(["report() or add_info() changes the game when it is observed"])
        self._numbers[key] = number
        self._origins.append(origin)
        self._waiting.append((number, game))
        return number

    def _refusal(self, excess: str) -> SolverLimitError:
        return SolverLimitError(
            f"This level {excess} {self._max_states:,} states. {_SMALLER}. A piece of your own "
            f"must keep its attributes to a few values. {_RAISE}"
        )
