"""The lists of the tiles, mobs and loot in the depths."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, final

from ninja_env.engine import Constant, DungeonElement, SettingError, TrapTile
from ninja_env.games.depths import tiles
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items import armor, potions, rings, scrolls, wands, weapons
from ninja_env.games.depths.items.guidebook import Guidebook
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.items.supplies import Gold, RiceBall
from ninja_env.games.depths.mobs import beasts, bosses, haunts
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.shop import Shopkeeper

_TILES: Final[tuple[type[DungeonElement], ...]] = (
    *(tiles.Stairs, tiles.SealedStairs, tiles.Door),
    *(tiles.Water, tiles.Grass, TrapTile, tiles.Vent, tiles.Shelf),
)
_FAMILIES: Final[tuple[type[DungeonElement], ...]] = (
    *(weapons.MeleeWeapon, armor.Armor, rings.Ring, weapons.Shuriken, wands.Wand),
    *(potions.Potion, scrolls.Scroll, Gold, RiceBall, Guidebook),
)
MOBS: Final[tuple[type[Mob], ...]] = (
    *(beasts.Rat, beasts.Weasel, beasts.Monkey, beasts.Centipede),
    *(haunts.Archer, haunts.Ooze, haunts.Wisp, haunts.Ronin, haunts.Statue),
    *(bosses.Toad, bosses.Oni),
)
LOOT: Final[tuple[type[Loot], ...]] = (
    *(weapons.Kunai, weapons.Tanto, weapons.Kusarigama, weapons.Katana, weapons.Naginata),
    *(armor.Tunic, armor.PaddedCoat, armor.LeatherVest, armor.ChainShirt, armor.Lamellar),
    *(rings.HawkRing, rings.CatRing, rings.TortoiseRing),
    *(weapons.Shuriken, wands.FireWand, wands.FrostWand, wands.GaleWand),
    *(potions.HealingPotion, potions.MendingPotion, potions.HastePotion),
    *(potions.ShadowPotion, potions.VenomPotion),
    *(scrolls.MappingScroll, scrolls.VanishingScroll, scrolls.WardingScroll, scrolls.TerrorScroll),
    *(RiceBall, Guidebook, Gold),
)
PIECES: Final[tuple[type[DungeonElement], ...]] = (
    *(*_TILES, Hero, Shopkeeper, *MOBS),
    *(*_FAMILIES, *LOOT, bosses.Omen),
)


@final
class Roster(Constant):
    """The mobs and the loot among a game's pieces: all the built-in ones, and then the others.

    Attributes:
        numbers: The number that stands for each class of loot in the observation, from 1.
    """

    def __init__(self, pieces: Sequence[Any]) -> None:
        for kind in PIECES:
            if not any(issubclass(other, kind) for other in pieces):
                raise SettingError(
                    f"pieces lacks {kind.__name__}: write pieces = (*DepthsGame.pieces, YourPiece)."
                )
        added = [each for each in pieces if each not in PIECES]
        mobs = [each for each in added if issubclass(each, Mob) for _ in range(each.frequency)]
        loot = [each for each in added if issubclass(each, Loot)]
        self.mobs: tuple[type[Mob], ...] = (*MOBS, *mobs)
        self.loot: tuple[type[Loot], ...] = (*LOOT, *loot)
        self.numbers = {each: number for number, each in enumerate(self.loot, 1)}
