"""The depths: ten floors of rooms, mobs and loot, with two shops and two bosses."""

from ninja_env.games.depths._commands import ACTIONS
from ninja_env.games.depths._game import DepthsGame
from ninja_env.games.depths._hero import Hero
from ninja_env.games.depths._items.armor import Armor
from ninja_env.games.depths._items.loot import EquipableItem, Loot
from ninja_env.games.depths._items.potions import Potion
from ninja_env.games.depths._items.rings import Ring
from ninja_env.games.depths._items.scrolls import Scroll
from ninja_env.games.depths._items.wands import Wand
from ninja_env.games.depths._items.weapons import MeleeWeapon
from ninja_env.games.depths._mobs.bosses import Boss
from ninja_env.games.depths._mobs.mob import Mob
from ninja_env.games.depths._roster import Roster

__all__ = [
    "ACTIONS",
    "Armor",
    "Boss",
    "DepthsGame",
    "EquipableItem",
    "Hero",
    "Loot",
    "MeleeWeapon",
    "Mob",
    "Potion",
    "Ring",
    "Roster",
    "Scroll",
    "Wand",
]
