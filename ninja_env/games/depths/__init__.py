"""The depths: ten floors of rooms, mobs and loot, with two shops and two bosses."""

from ninja_env.games.depths.commands import ACTIONS
from ninja_env.games.depths.game import DepthsGame
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.armor import Armor
from ninja_env.games.depths.items.loot import EquipableItem, Loot
from ninja_env.games.depths.items.potions import Potion
from ninja_env.games.depths.items.rings import Ring
from ninja_env.games.depths.items.scrolls import Scroll
from ninja_env.games.depths.items.wands import Wand
from ninja_env.games.depths.items.weapons import MeleeWeapon
from ninja_env.games.depths.mobs.bosses import Boss
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.roster import Roster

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
