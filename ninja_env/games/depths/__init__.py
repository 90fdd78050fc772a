"""The depths: ten floors of rooms, mobs and loot, with two shops and two bosses."""

from ninja_env.games.depths.achievements import ACHIEVEMENTS, READ_GUIDEBOOK, READ_SCROLL
from ninja_env.games.depths.buffs import Haste, Regeneration, Slowness, Ward, find_buff
from ninja_env.games.depths.commands import ACTIONS
from ninja_env.games.depths.game import DepthsGame
from ninja_env.games.depths.hero import MOST_FOOD, Hero
from ninja_env.games.depths.items.armor import Armor
from ninja_env.games.depths.items.guidebook import CHAPTERS, Guidebook
from ninja_env.games.depths.items.loot import Consumable, EquipableItem, Loot
from ninja_env.games.depths.items.potions import (
    HastePotion,
    HealingPotion,
    MendingPotion,
    Potion,
    ShadowPotion,
    VenomPotion,
)
from ninja_env.games.depths.items.rings import Ring
from ninja_env.games.depths.items.scrolls import (
    MappingScroll,
    Scroll,
    TerrorScroll,
    VanishingScroll,
    WardingScroll,
)
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.items.wands import Wand
from ninja_env.games.depths.items.weapons import MeleeWeapon, Shuriken
from ninja_env.games.depths.levels.rooms import Room
from ninja_env.games.depths.mobs.beasts import Monkey
from ninja_env.games.depths.mobs.bosses import Boss
from ninja_env.games.depths.mobs.haunts import Statue
from ninja_env.games.depths.mobs.mob import Mob, Passive
from ninja_env.games.depths.shop import Shopkeeper, trader_beside
from ninja_env.games.depths.tiles import Stairs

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
    "Room",
    "Scroll",
    "Wand",
]
