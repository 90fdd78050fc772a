"""Draws a maze's walls, start and exit, and puts inhabitants in it or on a user's map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, final

from librt.vecs import vec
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


def draw_maze(level: Level, spawns: SpawnTable, enemies: i64, traps: i64, items: i64) -> None:
    """Draw one random maze. Its walls, its start and its exit decide its split."""
    size = min(level.width, level.height)
    room = fewest_floor_cells(size) - 2
    if enemies + traps + items > room:
        raise SettingError(
            f"enemies={enemies}, traps={traps} and items={items} do not fit in a maze of "
            f"size={size}: use at most {room} in all, or a larger size."
        )
    for _attempt in range(i64(_MAX_ATTEMPTS)):
        level.carve_maze()
        for _start in range(i64(_STARTS_PER_CARVING)):
            distances = level.dungeon.distances(_pick_start(level))
            exit_cell = _pick_exit(level, distances, exit_distance(size))
            near = distances.count_within(safe_distance(size))
            if exit_cell != _NOWHERE and distances.count - near > enemies:
                level.put_player(distances.nearest(0))
                level.dungeon.place(spawns.exit_tile(), exit_cell)
                cells = _free_floor(level, distances)
                _fill(level, cells, spawns, (enemies, traps, items), near - 1)
                return
    raise SettingError(
        f"size={size} has too few levels with room for enemies={enemies} in the "
        f"{level.split} split: use a larger size or fewer enemies."
    )


def _pick_start(level: Level) -> Cell:
    dungeon, dice = level.dungeon, level.dice
    while True:  # A third of the cells or more are floor.
        cell = dungeon.grid.cell(dice.below(level.width), dice.below(level.height))
        if not dungeon.is_solid(cell):
            return cell


def _pick_exit(level: Level, distances: DistanceMap, least_steps: i64) -> Cell:
    """Choose among the cells that are far enough away and put the level in the split."""
    near = distances.count_within(least_steps - 1)
    for _attempt in range(distances.count - near):
        cell = distances.nearest(near + level.dice.below(distances.count - near))
        if level.in_split([distances.nearest(0), cell]):
            return cell
    return _NOWHERE


def _free_floor(level: Level, distances: DistanceMap) -> vec[i64]:
    """The empty floor that can be reached, nearest first."""
    dungeon = level.dungeon
    cells = vec[i64]([0] * distances.count)
    count: i64 = 0
    for rank in range(distances.count):
        cells[count] = cell = distances.nearest(rank)
        count += i64(dungeon.is_floor(cell) and dungeon.is_vacant(cell))
    return cells[:count]


def _fill(
    level: Level, cells: vec[i64], spawns: SpawnTable, counts: tuple[i64, i64, i64], too_near: i64
) -> None:
    """Place so many enemies, traps and items, but no enemy on the first ``too_near`` cells."""
    enemies, traps, items = counts
    # Enemies are the pickiest, so they choose first.
    enemy_cells = _draw(level, cells, too_near, len(cells), enemies)
    left = len(cells) - enemies
    _deal(level, spawns.traps, _draw(level, cells, 0, left, traps))
    _deal(level, spawns.items, _draw(level, cells, 0, left - traps, items))
    _deal(level, spawns.enemies, enemy_cells)


def _draw(level: Level, cells: vec[i64], first: i64, end: i64, count: i64) -> vec[i64]:
    """Take ``count`` random cells of ``cells[first:end]``, and fill their places from its end."""
    drawn = vec[i64]([0] * count)
    for index in range(count):
        choice = first + level.dice.below(end - first)
        drawn[index] = cells[choice]
        end -= 1
        cells[choice] = cells[end]
    return drawn


def _deal(level: Level, deck: tuple[type[DungeonElement], ...], cells: vec[i64]) -> None:
    """Place the deck's classes in rotation from a random one, so each maze has a fair mix."""
    if not deck:
        return
    turn = int(level.dice.below(len(deck)))
    for cell in cells:
        level.dungeon.place(deck[turn % len(deck)](), cell)
        turn += 1


def scatter_pieces(
    level: Level, spawns: SpawnTable, asked: Mapping[str, int | None], crowding: float
) -> None:
    """Fill the empty floor that the player can reach.

    A role whose count is ``None`` gets a maze's usual density, unless the map has drawn that role.
    """
    dungeon = level.dungeon
    distances = dungeon.distances(dungeon.player.cell)
    cells = _free_floor(level, distances)
    room: int = len(cells)
    usual_mazes = crowding * room / fewest_floor_cells(DEFAULT_SIZE)
    left = room - sum([count or 0 for count in asked.values()])
    if left < 0:
        stated = ", ".join([f"{name}={count}" for name, count in asked.items() if count])
        raise SettingError(
            f"{stated}: the player can reach only {room:,} cells of empty floor on this map. "
            f"Scatter at most {room:,} pieces in all."
        )
    counts: list[int] = []
    for name in USUAL_COUNTS:
        count = asked[name]
        if count is None:
            is_drawn = any(dungeon.find(kind) for kind in getattr(spawns, name))
            count = 0 if is_drawn else min(left, round(USUAL_COUNTS[name] * usual_mazes))
            left -= count
        counts.append(count)
    enemies, traps, items = counts
    near = [cell for cell in cells if distances.steps(cell) <= safe_distance(DEFAULT_SIZE)]
    too_near = min(len(near), room - enemies)  # On a small map, they take the farthest cells.
    _fill(level, cells, spawns, (i64(enemies), i64(traps), i64(items)), too_near)
