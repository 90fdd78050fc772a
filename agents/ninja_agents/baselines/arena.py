"""The scripted agents of the arena."""

from __future__ import annotations

from ninja_agents.baselines.general import ScriptedAgent
from ninja_env.engine import DIRECTION_COUNT, STAY, TICK_MS, Dungeon, Enemy, offset
from ninja_env.games.arena import CHOICES, ArenaGame

_DANGER_MS = 900
_SHOT_WORTH = 0.12
_EDGE_COST = 0.004
_STEP_COST = 0.005


class Turret(ScriptedAgent):
    """Stands still, and fires at the nearest enemy as soon as it can be hit."""

    def choose(self, game: ArenaGame, slot: int = 0) -> int:
        aim, _ = _best_shot(game.dungeon, game.wizard.cell)
        return CHOICES * STAY + aim


class ArenaPlanner(ScriptedAgent):
    """Moves to a cell that is far from enemies and has a clear shot, and takes the shot."""

    def choose(self, game: ArenaGame, slot: int = 0) -> int:
        dungeon, wizard = game.dungeon, game.wizard
        moves = [STAY] if wizard.step_wait > 0 else [STAY, *range(DIRECTION_COUNT)]
        cells = {move: dungeon.grid.neighbour(wizard.cell, move) for move in moves}
        options = [
            _weigh(game, move)
            for move, cell in cells.items()
            if move == STAY or (dungeon.is_free(cell) and wizard.may_enter(cell))
        ]
        return min(options)[1]


def _weigh(game: ArenaGame, move: int) -> tuple[float, int]:
    """Return the estimated cost of a move, and the action that combines it with the best shot."""
    dungeon, wizard = game.dungeon, game.wizard
    east, south = offset(move)
    x, y = int(wizard.x + east), int(wizard.y + south)
    aim, target = _best_shot(dungeon, dungeon.grid.neighbour(wizard.cell, move))
    middle = dungeon.width // 2
    cost = _EDGE_COST * ((x - middle) ** 2 + (y - middle) ** 2) + _STEP_COST * (move != STAY)
    for enemy in dungeon.enemies:
        gap = abs(enemy.x - x) + abs(enemy.y - y)
        pace = TICK_MS if enemy.alert else enemy.interval
        touch_ms = int(enemy.time - wizard.time + (gap - 1) * pace)
        if enemy is target and wizard.fire_wait <= touch_ms:
            cost -= _SHOT_WORTH / (1 + int(wizard.fire_wait) / TICK_MS)
        elif touch_ms < _DANGER_MS:
            cost += (1 - touch_ms / _DANGER_MS) ** 4 * (10 if touch_ms < 2 * TICK_MS else 1)
    return cost, CHOICES * move + aim


def _best_shot(dungeon: Dungeon, origin: int) -> tuple[int, Enemy | None]:
    """Return the direction of the nearest enemy in a clear line from a cell, and that enemy."""
    shots: list[tuple[int, int, Enemy | None]] = [(dungeon.width, STAY, None)]
    for way in range(DIRECTION_COUNT):
        cell, gap = dungeon.grid.neighbour(origin, way), 1
        while dungeon.is_free(cell) or cell == dungeon.player.cell:
            cell, gap = dungeon.grid.neighbour(cell, way), gap + 1
        if isinstance(creature := dungeon.creature_at(cell), Enemy):
            shots.append((gap, way, creature))
    return min(shots)[1:]
