"""Puts enemies, traps and items on a map that somebody else drew."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from librt.vecs import append, vec
from mypy_extensions import i64

from ninja_env.engine import Level, SettingError
from ninja_env.games.maze.generator import SpawnTable, Vacancies, safe_distance
from ninja_env.games.maze.keywords import DEFAULT_SIZE, USUAL_COUNTS, fewest_floor_cells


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
    Vacancies(level, cells, room).fill(spawns, enemies, traps, items, too_near)
