"""What an episode can achieve, from easy to very hard."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ninja_env.engine import Constant
from ninja_env.engine.events import Event

_REWORDED: Final = {
    "find_item": "Put something in the bag",
    "kill_mob": "Kill an enemy",
    "ambush": "Hit an enemy that has not noticed you",
    "better_weapon": "Equip a weapon of tier 2 or more",
    "better_armour": "Equip armour of tier 2 or more",
    "wear_ring": "Equip a ring",
}


@final
class Achievement(Constant):
    """A goal that counts once per episode."""

    def __init__(self, name: str, text: str, index: i64) -> None:
        self.name = name
        self.text = text
        self.index = index
        self.score_name = f"achievement_{name}"

    def label(self) -> str:
        """The `text` in the window's words. The text itself is fixed, as observations hold it."""
        return _REWORDED.get(self.name, self.text)


@final
class Achieved(Event):
    """The ninja earned an achievement."""

    def __init__(self, achievement: Achievement) -> None:
        self.achievement = achievement

    def describe(self) -> str:
        return f"Achievement: {self.achievement.text}."

    def log_line(self) -> str:
        return f"Achievement: {self.achievement.label()}."


ACHIEVEMENTS: Final[list[Achievement]] = []


def _declare(name: str, text: str) -> Achievement:
    ACHIEVEMENTS.append(Achievement(name, text, len(ACHIEVEMENTS)))
    return ACHIEVEMENTS[-1]


COLLECT_GOLD: Final = _declare("collect_gold", "Pick up gold")
FIND_ITEM: Final = _declare("find_item", "Put something in the backpack")
READ_GUIDEBOOK: Final = _declare("read_guidebook", "Read the guidebook")
WADE: Final = _declare("wade", "Step into water")
EAT: Final = _declare("eat", "Eat a rice ball")
KILL_MOB: Final = _declare("kill_mob", "Strike down a mob")
AMBUSH: Final = _declare("ambush", "Hit a mob that has not noticed you")
LAND_SHURIKEN: Final = _declare("land_shuriken", "Hit with a shuriken")
DRINK_POTION: Final = _declare("drink_potion", "Drink a potion")
READ_SCROLL: Final = _declare("read_scroll", "Read a scroll")
ZAP_WAND: Final = _declare("zap_wand", "Zap a wand")
BETTER_WEAPON: Final = _declare("better_weapon", "Wield a weapon of tier 2 or more")
BETTER_ARMOUR: Final = _declare("better_armour", "Wear armour of tier 2 or more")
WEAR_RING: Final = _declare("wear_ring", "Put on a ring")
REACH_FLOOR_2: Final = _declare("reach_floor_2", "Reach floor 2")
CATCH_THIEF: Final = _declare("catch_thief", "Kill a thief that has robbed you")
REACH_RANK_5: Final = _declare("reach_rank_5", "Reach rank 5")
BUY: Final = _declare("buy", "Buy something")
SELL: Final = _declare("sell", "Sell something")
DODGE_BOSS: Final = _declare("dodge_boss", "Dodge a heavy attack")
KILL_TOAD: Final = _declare("kill_toad", "Kill the toad")
REACH_FLOOR_8: Final = _declare("reach_floor_8", "Reach floor 8")
KILL_ONI: Final = _declare("kill_oni", "Kill the oni")
