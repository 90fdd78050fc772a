"""Hints for a beginner on the first floor. They do not affect the rules."""

from __future__ import annotations

from typing import Final

from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import HUNGRY, Hero
from ninja_env.games.depths.items.armor import Armor
from ninja_env.games.depths.items.weapons import MeleeWeapon

_FIRST_MOVES: Final = 12


def hint_for(hero: Hero) -> str:
    """Return the most urgent hint that the player still needs, or an empty string."""
    dungeon = hero.dungeon
    seen = [enemy for enemy in dungeon.enemies if dungeon.in_sight(enemy)]
    carried = hero.backpack.items()
    better = any(
        (isinstance(item, MeleeWeapon) and item.most > hero.attack_power)
        or (isinstance(item, Armor) and item.most > hero.defence)
        for item in carried
    )
    hunted = any(enemy.alert for enemy in seen)
    hints = (
        (hunted and not hero.has_done(achievements.KILL_MOB), "Walk into an enemy to attack it."),
        (hero.food <= HUNGRY, "You are hungry. Eat a rice ball from the bag (I)."),
        (not hunted and 2 * hero.health < hero.max_health, "Rest (Z) somewhere quiet to heal."),
        (
            any(enemy.asleep for enemy in seen) and not hero.has_done(achievements.AMBUSH),
            "Sneak past a sleeper, or ambush it for double damage.",
        ),
        (
            bool(seen) and not hero.has_done(achievements.LAND_SHURIKEN),
            "F throws a shuriken along a row or a column.",
        ),
        (better, "You carry better gear. Equip it from the bag (I)."),
        (hero.moves < _FIRST_MOVES, "Arrows move, or click a cell. The bag (I) has a guidebook."),
    )
    return next((text for applies, text in hints if applies), "")
