"""Where the scripted ninja goes."""

from __future__ import annotations

from ninja_agents.baselines.delver.fighting import threats
from ninja_agents.baselines.delver.housekeeping import deal_with
from ninja_env.engine import DIRECTION_COUNT, STAY, TURN_MS, DistanceMap, DungeonElement
from ninja_env.games.depths import (
    Boss,
    DepthsGame,
    Hero,
    Loot,
    Mob,
    Passive,
    Shopkeeper,
    Stairs,
    Statue,
)

# Chasing a wandering mob could go on for ever, so the ninja limits its turns on each floor.
_TURNS_FOR_MOBS = 300
_TURNS_FOR_LOOT = 450
_RANK_FOR_STATUES = 5


def roam(game: DepthsGame) -> int:
    """Step toward the nearest loot or mob, or else the shop, the boss or the stairs."""
    hero, dungeon = game.hero, game.dungeon
    turns = hero.time // TURN_MS
    mobs = [each for each in dungeon.enemies if isinstance(each, Mob)]
    keepers = dungeon.find(Shopkeeper)
    loot = [item for item in dungeon.loose if _is_wanted(hero, item) and turns < _TURNS_FOR_LOOT]
    prey = [mob for mob in mobs if _is_prey(hero, mob) and turns < _TURNS_FOR_MOBS]
    errands: list[list[DungeonElement]] = [
        [*threats(hero)],
        [*loot, *prey],
        [keeper for keeper in keepers if deal_with(hero, keeper) is not None],
        [mob for mob in mobs if isinstance(mob, Boss)],
        [*dungeon.find(Stairs)],
    ]
    for targets in errands:
        if targets and (way := _step_toward(hero, targets)) is not None:
            return way
    return STAY


def _is_wanted(hero: Hero, item: DungeonElement) -> bool:
    if not (isinstance(item, Loot) and item.fits(hero)) or item.discarded or item.cell == hero.cell:
        return False
    if isinstance(hero.dungeon.tiles.get(item.cell), Stairs):
        return False
    # Loot near the boss can wait until the boss is dead.
    bosses = [each for each in hero.dungeon.enemies if isinstance(each, Boss)]
    return all(item.gap_to(boss) > 6 for boss in bosses)


def _is_prey(hero: Hero, mob: Mob) -> bool:
    if isinstance(mob.state, Passive):
        return hero.experience_rank >= _RANK_FOR_STATUES
    return not isinstance(mob, Boss)


def _step_toward(hero: Hero, targets: list[DungeonElement]) -> int | None:
    """Return the direction to the nearest target, avoiding traps and statues if possible."""
    dungeon = hero.dungeon
    grid, kinds = dungeon.grid, dungeon.kinds
    nearness = DistanceMap(grid, kinds.solid, hero.cell)
    target = min(targets, key=lambda each: nearness.steps(each.cell))
    barred = kinds.solid | kinds.bit(Stairs) | kinds.hazardous & kinds.loose
    barred |= kinds.creatures & ~kinds.bits_of(Mob) & ~hero.bits
    for avoided in (barred | kinds.hazardous | kinds.bit(Statue), barred):
        distances = DistanceMap(grid, avoided, target.cell)
        steps = [distances.steps(grid.neighbour(hero.cell, way)) for way in range(DIRECTION_COUNT)]
        ways = [(count, way) for way, count in enumerate(steps) if count >= 0]
        if ways:
            return min(ways)[1]
    return None
