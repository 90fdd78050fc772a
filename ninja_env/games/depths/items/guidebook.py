"""What teaches the game: a book, and the hints on the first floor."""

from __future__ import annotations

from typing import ClassVar, Final

from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import HUNGRY, Hero
from ninja_env.games.depths.items.armor import Armor
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.items.weapons import MeleeWeapon

_FIRST_MOVES: Final = 12

CHAPTERS: Final = {
    "The way down": (
        "Ten floors below the old shrine sits the oni that took the village's bell. Others have "
        "gone after it. I came back, and wrote this.\n\n"
        "Each floor has one staircase, and it leads only down. Search before you take it: what you "
        "leave behind is gone."
    ),
    "Soft feet": (
        "Most things down here are asleep. The nearer you pass, the likelier they wake, and "
        "splashing through water doubles that.\n\n"
        "An attack on one that has not noticed you cannot miss, and is twice as hard. Doors and "
        "tall grass hide you."
    ),
    "Know your enemy": (
        "Weasels act twice for each of your turns. Monkeys rob you and run: throw something. "
        "Archers need a straight line. Centipedes poison.\n\n"
        "An ooze splits when cut, so meet it in a doorway. A wisp burns, so stand in water. Never "
        "touch a statue that you cannot break."
    ),
    "Rice and rest": (
        "Wounds close by themselves while you have eaten. Each floor has a rice ball somewhere, "
        "and that is all the time that you get there. Z rests until you are healed.\n\n"
        "Wands fill up again as you walk, so do not spare them."
    ),
    "The shop": (
        "A shopkeeper waits on floors 4 and 8. Walk up to him to trade. He pays a quarter of "
        "what he asks, and asks more the deeper you are.\n\n"
        "Your bag has sixteen slots. Sell what you have outgrown."
    ),
    "The toad and the oni": (
        "They guard floors 5 and 10. Each draws back before its heavy attack, and the ground that "
        "it will strike is marked.\n\n"
        "You always have one move, and somewhere to go. Step off the marks. Then hit back."
    ),
}


class Guidebook(Loot):
    """Notes by someone who came back."""

    name: ClassVar[str] = "guidebook"
    sign: ClassVar[str] = "&"
    frequency: ClassVar[int] = 0
    sprite: ClassVar[str] = """
        ................
        ................
        ...nBBBBBBBBb...
        ...wnbbbbwwbnw..
        ...nbbbbbkwbnw..
        ...wnbbbbwkbnw..
        ...nbbbbbkwbnw..
        ...wnbbbbwwbnw..
        ...nbbyybbbbnw..
        ...wnbyYbbbbnw..
        ...nbbbbbbbbnw..
        ...nnnnnnnnnns..
        ....wwwwRwwsss..
        ........R.......
        ................
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ .bbbbb.. .bsssbs. .bbbbbs. .bbbbbs. .bbbbbs. .bbbbbs. ..pppp.."
    )

    def use_verb(self, hero: Hero) -> str:
        return "read"

    def use(self, hero: Hero) -> None:
        hero.achieve(achievements.READ_GUIDEBOOK)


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
