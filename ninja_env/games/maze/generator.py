"""Draws a maze's walls, start and exit, and puts inhabitants in it or on a user's map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ninja_env.engine import (
    Cell,
    Constant,
    DistanceMap,
    DungeonElement,
    Enemy,
    ExitTile,
    FloorTile,
    Item,
    Level,
    SettingError,
    Tile,
    WallTile,
)
from ninja_env.games.maze.keywords import DEFAULT_SIZE, USUAL_COUNTS, fewest_floor_cells

_MAX_ATTEMPTS: Final = 500
_STARTS_PER_CARVING: Final = 4
_NOWHERE: Final = -1


def exit_distance(size: i64) -> i64:
    """The fewest steps from the start to the exit."""
    return min(7 * (size - 4) // 4, size + 4)


def safe_distance(size: i64) -> i64:
    """No enemy starts within this many steps of the player."""
    return min(4, size // 3)


@final
class SpawnTable(Constant):
    """A maze's pieces by role, each repeated as often as its ``frequency``.

    A role with no classes spawns nothing, whatever the keywords' count for it.
    """

    def __init__(self, pieces: Sequence[Any]) -> None:
        exits = [kind for kind in pieces if issubclass(kind, ExitTile)]
        unspawned = [*exits, WallTile, FloorTile]
        spawned = [kind for kind in pieces if kind not in unspawned for _ in range(kind.frequency)]
        self.exit_tile: type[ExitTile] = exits[0] if exits else ExitTile
        self.traps = tuple([kind for kind in spawned if issubclass(kind, Tile)])
        self.enemies = tuple([kind for kind in spawned if issubclass(kind, Enemy)])
        self.items = tuple([kind for kind in spawned if issubclass(kind, Item)])


@final
class MazeGenerator:
    """Draws one random maze. Its walls, its start and its exit decide its split."""

    def __init__(
        self, level: Level, spawns: SpawnTable, enemies: i64, traps: i64, items: i64
    ) -> None:
        self._size = size = min(level.width, level.height)
        room = fewest_floor_cells(size) - 2
        if enemies + traps + items > room:
            raise SettingError(
                f"enemies={enemies}, traps={traps} and items={items} do not fit in a maze of "
                f"size={size}: use at most {room} in all, or a larger size."
            )
        self._level = level
        self._spawns = spawns
        self._enemies = enemies
        self._traps = traps
        self._items = items

    def draw(self) -> None:
        level = self._level
        for _attempt in range(i64(_MAX_ATTEMPTS)):
            level.carve_maze()
            for _start in range(i64(_STARTS_PER_CARVING)):
                distances = level.dungeon.distances(self._pick_start())
                exit_cell = self._pick_exit(distances)
                far_cells = distances.count - distances.count_within(safe_distance(self._size))
                if exit_cell != _NOWHERE and far_cells > self._enemies:
                    self._populate(distances, exit_cell)
                    return
        raise SettingError(
            f"size={self._size} has too few levels with room for enemies={self._enemies} in the "
            f"{level.split} split: use a larger size or fewer enemies."
        )

    def _pick_start(self) -> Cell:
        level = self._level
        dungeon, dice = level.dungeon, level.dice
        while True:  # A third of the cells or more are floor.
            cell = dungeon.grid.cell(dice.below(level.width), dice.below(level.height))
            if not dungeon.is_solid(cell):
                return cell

    def _pick_exit(self, distances: DistanceMap) -> Cell:
        """Choose among the cells that are far enough away and put the level in the split."""
        level = self._level
        near = distances.count_within(exit_distance(self._size) - 1)
        for _attempt in range(distances.count - near):
            cell = distances.nearest(near + level.dice.below(distances.count - near))
            if level.in_split([distances.nearest(0), cell]):
                return cell
        return _NOWHERE

    def _populate(self, distances: DistanceMap, exit_cell: Cell) -> None:
        level, spawns = self._level, self._spawns
        level.put_player(distances.nearest(0))
        level.dungeon.place(spawns.exit_tile(), exit_cell)

        cells = vec[i64]([0] * distances.count)
        count: i64 = 0
        for rank in range(1, distances.count):
            cells[count] = cell = distances.nearest(rank)
            count += i64(cell != exit_cell)
        too_near = distances.count_within(safe_distance(self._size)) - 1
        free_cells = FreeCells(level, cells, count)
        free_cells.fill(spawns, self._enemies, self._traps, self._items, too_near)


@final
class FreeCells:
    """The floor cells that nothing has taken yet, at first in order of distance from the start."""

    def __init__(self, level: Level, cells: vec[i64], count: i64) -> None:
        self._level = level
        self._dice = level.dice
        self._cells = cells
        self._count = count

    def fill(self, spawns: SpawnTable, enemies: i64, traps: i64, items: i64, too_near: i64) -> None:
        """Place so many of each role, but no enemy on the ``too_near`` nearest cells."""
        # Enemies are the pickiest, so they choose first.
        enemy_cells = self._draw(enemies, too_near)
        self._deal(spawns.traps, self._draw(traps, 0))
        self._deal(spawns.items, self._draw(items, 0))
        self._deal(spawns.enemies, enemy_cells)

    def _deal(self, deck: tuple[type[DungeonElement], ...], cells: vec[i64]) -> None:
        """Place the deck's classes in rotation from a random one, so each maze has a fair mix."""
        if not deck:
            return
        turn = int(self._dice.below(len(deck)))
        for cell in cells:
            self._level.dungeon.place(deck[turn % len(deck)](), cell)
            turn += 1

    def _draw(self, count: i64, skip: i64) -> vec[i64]:
        """Take ``count`` random cells, but none of the ``skip`` nearest."""
        drawn = vec[i64]([0] * count)
        for index in range(count):
            choice = skip + self._dice.below(self._count - skip)
            drawn[index] = self._cells[choice]
            self._count -= 1
            self._cells[choice] = self._cells[self._count]
        return drawn


def scatter_pieces(
    level: Level, spawns: SpawnTable, asked: Mapping[str, int | None], crowding: float
) -> None:
    """Fill the empty floor that the player can reach.

    A role whose count is ``None`` gets a maze's usual density, unless the map has drawn that role.
    """
    dungeon = level.dungeon
    distances = dungeon.distances(dungeon.player.cell)
    safe = safe_distance(DEFAULT_SIZE)
    cells = vec[i64]()
    too_near: i64 = 0
    for rank in range(distances.count):
        cell = distances.nearest(rank)
        if dungeon.is_floor(cell) and dungeon.is_vacant(cell):
            cells = append(cells, cell)
            too_near += i64(distances.steps(cell) <= safe)

    room: int = len(cells)
    usual_mazes = crowding * room / fewest_floor_cells(DEFAULT_SIZE)
    decks: dict[str, Any] = {
        "enemies": spawns.enemies,
        "traps": spawns.traps,
        "items": spawns.items,
    }
    left = room - sum([count or 0 for count in asked.values()])
    if left < 0:
        stated = ", ".join([f"{name}={count}" for name, count in asked.items() if count])
        raise SettingError(
            f"{stated}: the player can reach only {room:,} cells of empty floor on this map. "
            f"Scatter at most {room:,} pieces in all."
        )
    counts: list[int] = []
    for name, deck in decks.items():
        count = asked[name]
        if count is None:
            is_drawn = any(dungeon.find(kind) for kind in deck)
            count = 0 if is_drawn else min(left, round(USUAL_COUNTS[name] * usual_mazes))
            left -= count
        counts.append(count)
    enemies, traps, items = counts
    # On a small map, the enemies take the farthest cells that there are.
    too_near = min(too_near, i64(room - enemies))
    FreeCells(level, cells, room).fill(spawns, enemies, traps, items, too_near)
