"""The lists of the tiles, mobs and loot in the depths."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, final

from ninja_env.engine import (
    Constant,
    DungeonElement,
    SettingError,
    TrapTile,
)
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.armor import (
    Armor,
    ChainShirt,
    Lamellar,
    LeatherVest,
    PaddedCoat,
    Tunic,
)
from ninja_env.games.depths.items.guidebook import Guidebook
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.items.potions import (
    HastePotion,
    HealingPotion,
    MendingPotion,
    Potion,
    ShadowPotion,
    VenomPotion,
)
from ninja_env.games.depths.items.rings import CatRing, HawkRing, Ring, TortoiseRing
from ninja_env.games.depths.items.scrolls import (
    MappingScroll,
    Scroll,
    TerrorScroll,
    VanishingScroll,
    WardingScroll,
)
from ninja_env.games.depths.items.supplies import Gold, RiceBall
from ninja_env.games.depths.items.wands import FireWand, FrostWand, GaleWand, Wand
from ninja_env.games.depths.items.weapons import (
    Katana,
    Kunai,
    Kusarigama,
    MeleeWeapon,
    Naginata,
    Shuriken,
    Tanto,
)
from ninja_env.games.depths.mobs.beasts import Centipede, Monkey, Rat, Weasel
from ninja_env.games.depths.mobs.bosses import Omen, Oni, Toad
from ninja_env.games.depths.mobs.haunts import Archer, Ooze, Ronin, Statue, Wisp
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.shop import Shopkeeper
from ninja_env.games.depths.tiles import Door, Grass, SealedStairs, Shelf, Stairs, Vent, Water

_TILES: Final[tuple[type[DungeonElement], ...]] = (
    Stairs,
    SealedStairs,
    Door,
    Water,
    Grass,
    TrapTile,
    Vent,
    Shelf,
)
_FAMILIES: Final[tuple[type[DungeonElement], ...]] = (
    MeleeWeapon,
    Armor,
    Ring,
    Shuriken,
    Wand,
    Potion,
    Scroll,
    Gold,
    RiceBall,
    Guidebook,
)

MOBS: Final[tuple[type[Mob], ...]] = (
    Rat,
    Weasel,
    Monkey,
    Centipede,
    Archer,
    Ooze,
    Wisp,
    Ronin,
    Statue,
    Toad,
    Oni,
)
LOOT: Final[tuple[type[Loot], ...]] = (
    *(Kunai, Tanto, Kusarigama, Katana, Naginata),
    *(Tunic, PaddedCoat, LeatherVest, ChainShirt, Lamellar),
    *(HawkRing, CatRing, TortoiseRing),
    *(Shuriken, FireWand, FrostWand, GaleWand),
    *(HealingPotion, MendingPotion, HastePotion, ShadowPotion, VenomPotion),
    *(MappingScroll, VanishingScroll, WardingScroll, TerrorScroll),
    *(RiceBall, Guidebook, Gold),
)
PIECES: Final[tuple[type[DungeonElement], ...]] = (
    *(*_TILES, Hero, Shopkeeper, *MOBS),
    *(*_FAMILIES, *LOOT, Omen),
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
