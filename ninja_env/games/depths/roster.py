"""Who and what is found in the depths."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import (
    Constant,
    DungeonElement,
    FloorTile,
    Kinds,
    TrapTile,
    WallTile,
    check_subclasses,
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
from ninja_env.games.depths.items.missiles import Shuriken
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
    Tanto,
)
from ninja_env.games.depths.mobs.beasts import Centipede, Monkey, Rat, Weasel
from ninja_env.games.depths.mobs.bosses import Omen, Oni, Toad
from ninja_env.games.depths.mobs.haunts import Archer, Ooze, Ronin, Statue, Wisp
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.shop import Shopkeeper
from ninja_env.games.depths.tiles import Door, Grass, SealedStairs, Shelf, Stairs, Vent, Water

_TILES: Final[tuple[type[DungeonElement], ...]] = (
    WallTile,
    FloorTile,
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
_MARKS: Final = ("wounded", "asleep", "visited", "visited_last_16", "unknown", "remembered")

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


@mypyc_attr(allow_interpreted_subclasses=True)
class Roster(Constant):
    """The mobs and the loot of a game, with any of your own after ours.

    Attributes:
        kinds: The table that these make, which fixes the observation's planes.
        numbers: Each kind of loot's number in the observation, from 1.
    """

    def __init__(self, mobs: Sequence[type[Mob]] = (), loot: Sequence[type[Loot]] = ()) -> None:
        check_subclasses("mobs", mobs, Mob)
        check_subclasses("loot", loot, Loot)
        self.mobs = (*MOBS, *mobs)
        self.loot = (*LOOT, *loot)
        self.numbers = {kind: number for number, kind in enumerate(self.loot, 1)}
        strangers = [kind for kind in loot if not issubclass(kind, _FAMILIES)]
        self.kinds = Kinds(
            [*_TILES, Hero, Shopkeeper, *self.mobs, *_FAMILIES, *strangers, Omen], _MARKS
        )

    def mobs_on(self, floor: int) -> list[type[Mob]]:
        """The kinds that live on a floor, its boss included."""
        return [kind for kind in self.mobs if kind.floors[0] <= floor <= kind.floors[1]]

    def loot_on(self, floor: int) -> list[type[Loot]]:
        """The kinds that are found on a floor, each as often as its frequency."""
        found = [kind for kind in self.loot if kind.floors[0] <= floor <= kind.floors[1]]
        return [kind for kind in found for _ in range(kind.frequency)]
