"""The lists of the tiles, mobs and loot in the depths."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from mypy_extensions import mypyc_attr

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


@mypyc_attr(allow_interpreted_subclasses=True)
class Roster(Constant):
    """The classes of mobs and loot in a game: the built-in ones, followed by your own.

    Attributes:
        numbers: The number that stands for each class of loot in the observation, from 1.
    """

    def __init__(self, mobs: Sequence[type[Mob]] = (), loot: Sequence[type[Loot]] = ()) -> None:
        _check_role("mobs", mobs, Mob)
        _check_role("loot", loot, Loot)
        self.mobs = (*MOBS, *mobs)
        self.loot = (*LOOT, *loot)
        self.numbers = {kind: number for number, kind in enumerate(self.loot, 1)}

    def pieces(self) -> tuple[type[DungeonElement], ...]:
        """All the game's classes, as `Game.pieces` lists them."""
        # A family member with its own sign is left out, so that it shares the family's plane.
        loot = [
            kind
            for kind in self.loot
            if all(kind.sign == base.sign for base in _FAMILIES if issubclass(kind, base))
        ]
        return (*_TILES, Hero, Shopkeeper, *self.mobs, *_FAMILIES, *loot, Omen)

    def mobs_on(self, floor: int) -> list[type[Mob]]:
        """Return the classes of mob that appear on a floor, including its boss."""
        return [kind for kind in self.mobs if kind.floors[0] <= floor <= kind.floors[1]]

    def loot_on(self, floor: int) -> list[type[Loot]]:
        """Return the classes of loot on a floor, each repeated ``frequency`` times."""
        found = [kind for kind in self.loot if kind.floors[0] <= floor <= kind.floors[1]]
        return [kind for kind in found for _ in range(kind.frequency)]


def roster_of(pieces: Sequence[Any]) -> Roster:
    """Build the roster from a game's pieces, which must include all the built-in ones."""
    ours = Roster().pieces()
    missing = [kind for kind in ours if not any(issubclass(other, kind) for other in pieces)]
    if missing:
        raise SettingError(
            f"pieces lacks {missing[0].__name__}: write pieces = (*DepthsGame.pieces, YourPiece)."
        )
    added = [kind for kind in pieces if kind not in ours]
    mobs = [kind for kind in added if issubclass(kind, Mob) for _ in range(kind.frequency)]
    return Roster(mobs, [kind for kind in added if issubclass(kind, Loot)])


def _check_role(role: str, kinds: Sequence[Any], base: Any) -> None:
    for kind in kinds:
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise SettingError(f"{role} has {kind!r}: use a subclass of {base.__name__}.")
