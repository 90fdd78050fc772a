"""Builds a maze level: its walls, then its start and exit, then its inhabitants."""

from __future__ import annotations

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from ninja_env.engine import (
    Cell,
    Dice,
    DistanceMap,
    Dungeon,
    DungeonElement,
    Grid,
    LevelGenerator,
    LevelPool,
    SettingError,
    mix,
)
from ninja_env.games.maze.carving import Carver
from ninja_env.games.maze.cast import Cast
from ninja_env.games.maze.rules import MazeRules

_MAX_ATTEMPTS: Final = 500
_STARTS_PER_CARVING: Final = 4
_NOWHERE: Final = -1


@mypyc_attr(allow_interpreted_subclasses=True)
class MazeGenerator(LevelGenerator):
    """Random mazes. A hash of the walls, the start and the exit decides a level's split.

    Attributes:
        exit_distance: The fewest steps from the start to the exit.
        safe_distance: No enemy starts within this many steps of the player.
    """

    def __init__(self, rules: MazeRules, cast: Cast) -> None:
        super().__init__(cast.kinds, rules.size, rules.size)
        self.rules = rules
        self.cast = cast
        self.exit_distance: i64 = min(7 * (rules.size - 4) // 4, rules.size + 4)
        self.safe_distance: i64 = min(4, rules.size // 3)

    def build(self, dungeon: Dungeon, dice: Dice, pool: LevelPool) -> None:
        grid = dungeon.grid
        carver = Carver(grid, self.kinds.floor, dice)
        distances = DistanceMap(grid, self.kinds.solid)
        for _ in range(_MAX_ATTEMPTS):
            carver.carve()
            distances.forget()
            walls = grid.fingerprint(self.kinds.solid)
            for _ in range(_STARTS_PER_CARVING):
                start = self._pick_start(grid, dice)
                distances.search(start)
                exit_cell = self._pick_exit(distances, mix(walls, start), dice, pool)
                far_cells = distances.count - distances.count_within(self.safe_distance)
                if exit_cell != _NOWHERE and far_cells > self.rules.enemies:
                    self._populate(dungeon, distances, exit_cell, dice)
                    return
        raise SettingError(
            f"size={self.rules.size} has too few levels with room for enemies={self.rules.enemies} "
            f"in the {pool.split} split: use a larger size or fewer enemies."
        )

    def _pick_start(self, grid: Grid, dice: Dice) -> Cell:
        while True:  # A third of the cells or more are floor.
            cell = grid.cell(dice.below(grid.width), dice.below(grid.height))
            if not grid.has(cell, self.kinds.solid):
                return cell

    def _pick_exit(self, distances: DistanceMap, key: i64, dice: Dice, pool: LevelPool) -> Cell:
        """Choose among the cells that are far enough away and put the level in the split."""
        near = distances.count_within(self.exit_distance - 1)
        for _attempt in range(distances.count - near):
            cell = distances.nearest(near + dice.below(distances.count - near))
            if pool.admits(mix(key, cell)):
                return cell
        return _NOWHERE

    def _populate(
        self, dungeon: Dungeon, distances: DistanceMap, exit_cell: Cell, dice: Dice
    ) -> None:
        rules, cast = self.rules, self.cast
        dungeon.place_player(cast.player, distances.nearest(0))
        dungeon.place(cast.exit_tile(), exit_cell)
        vacancies = _Vacancies(distances, exit_cell, dice)
        # Enemies are the pickiest, so they choose first.
        too_near = distances.count_within(self.safe_distance) - 1
        enemy_cells = vacancies.draw(rules.enemies, too_near)
        _deal(dungeon, cast.traps, vacancies.draw(rules.traps, 0), dice)
        _deal(dungeon, cast.items, vacancies.draw(rules.items, 0), dice)
        _deal(dungeon, cast.enemies, enemy_cells, dice)


class _Vacancies:
    """The floor cells that nothing has taken yet, at first in order of distance from the start."""

    def __init__(self, distances: DistanceMap, exit_cell: Cell, dice: Dice) -> None:
        self._dice = dice
        self._cells = vec[i64]([0] * distances.count)
        self._count: i64 = 0
        for rank in range(1, distances.count):
            self._cells[self._count] = distances.nearest(rank)
            self._count += i64(distances.nearest(rank) != exit_cell)

    def draw(self, count: i64, skip: i64) -> vec[i64]:
        """Take ``count`` random cells, but none of the ``skip`` nearest."""
        drawn = vec[i64]([0] * count)
        for index in range(count):
            choice = skip + self._dice.below(self._count - skip)
            drawn[index] = self._cells[choice]
            self._count -= 1
            self._cells[choice] = self._cells[self._count]
        return drawn


def _deal(
    dungeon: Dungeon, deck: tuple[type[DungeonElement], ...], cells: vec[i64], dice: Dice
) -> None:
    """Place the deck's kinds in rotation from a random one, so that every maze has a fair mix."""
    if not deck:
        return
    turn = int(dice.below(len(deck)))
    for cell in cells:
        dungeon.place(deck[turn % len(deck)](), cell)
        turn += 1
