"""The book that teaches the game."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import mypyc_attr

from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import Loot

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


@mypyc_attr(allow_interpreted_subclasses=True)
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
