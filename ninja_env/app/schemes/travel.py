"""Walking to a cell that was clicked, a step at a time."""

from __future__ import annotations

from collections.abc import Callable

from ninja_env.app.clock import Metronome
from ninja_env.engine import (
    STAY,
    DistanceMap,
    Dungeon,
    Enemy,
    ExitTile,
    Game,
    Point,
)

STEP_S = 0.1


class Travel:
    """Walks over known cells, avoiding traps and stairs. Damage or a new danger stops it."""

    def __init__(self, game: Game, now: Callable[[], float]) -> None:
        self._game = game
        self._beats = Metronome(STEP_S, now)
        self._goal = 0
        self._dungeon: Dungeon | None = None
        self._health = 0
        self._seen: list[Enemy] = []
        self._steps = 0

    def start(self, point: Point) -> None:
        dungeon = self._dungeon = self._game.dungeon
        self._goal, self._steps = dungeon.grid.cell_at(point), 0
        self._beats.start(0)

    def stop(self) -> None:
        self._beats.stop()

    def time_left(self) -> float:
        return self._beats.time_left()

    def take_step(self) -> int | None:
        """Return the next direction, if a step is due. Clicking an adjacent mob hits it once."""
        if not self._beats.take_beat():
            return None
        dungeon = self._game.dungeon
        seen = [enemy for enemy in dungeon.enemies if dungeon.in_sight(enemy)]
        is_new_floor = dungeon is not self._dungeon
        way = None if is_new_floor or self._is_alarmed(seen) else self._way(dungeon)
        if way is None or not dungeon.is_free(dungeon.grid.neighbour(dungeon.player.cell, way)):
            self.stop()
            return way if self._steps == 0 else None
        self._health, self._seen = dungeon.player.health, seen
        self._steps += 1
        return way

    def _is_alarmed(self, seen: list[Enemy]) -> bool:
        is_hurt = self._game.dungeon.player.health < self._health
        return self._steps > 0 and (is_hurt or any(e.alert or e not in self._seen for e in seen))

    def _way(self, dungeon: Dungeon) -> int | None:
        known, kinds, player = dungeon.known, dungeon.kinds, dungeon.player
        if player.cell == self._goal or known.has(self._goal, kinds.solid):
            return None
        avoided = kinds.solid | kinds.unknown | kinds.creatures & ~player.bits
        avoided |= kinds.hazardous | kinds.bits_of(ExitTile)
        way = DistanceMap(known, avoided, self._goal).direction(player.cell)
        return None if way == STAY else way
