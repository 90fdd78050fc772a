"""The steady stream of enemies."""

from __future__ import annotations

from typing import ClassVar, final

from mypy_extensions import i64

from ninja_env.engine import Actor, Dungeon, FloorTile
from ninja_env.games.arena.enemies import Intruder


class Entrance(FloorTile):
    """Where the enemies come in. The wizard cannot step into it."""

    name: ClassVar[str] = "entrance"
    sign: ClassVar[str] = "+"
    sprite: ClassVar[str] = """
        kkkkkkkkkkkkkkkk
        kvvkkvvkkvvkkvvk
        kvPPPPPPPPPPPPvk
        kkPkkkkkkkkkkPkk
        kkPkkppppppkkPkk
        kvPkpkkkkkkpkPvk
        kvPkpkkvvvkpkPvk
        kkPkpkvkkkvpkPkk
        kkPkpkvkwkvkkPkk
        kvPkpkvkkvkkkPvk
        kvPkkpkvvkkkpPvk
        kkPkkkppppppkPkk
        kkPkkkkkkkkkkPkk
        kvPPPPPPPPPPPPvk
        kvvkkvvkkvvkkvvk
        kkkkkkkkkkkkkkkk
    """
    pixel_icon: ClassVar[str] = (
        "pppppppp pkkkkkkp pkkkkkkp pkkkkkkp pkkkkkkp pkkkkkkp pkkkkkkp pppppppp"
    )


@final
class Horde(Actor):
    """Sends in a pack of enemies on each of its turns, each through a different entrance."""

    def __init__(
        self, dungeon: Dungeon, kinds: tuple[type[Intruder], ...], pack: i64, interval: i64
    ) -> None:
        super().__init__()
        self.interval = interval
        self._dungeon = dungeon
        self._kinds = kinds
        self._pack = pack
        self._entrances = [tile for tile in dungeon.tiles.values() if isinstance(tile, Entrance)]

    def update(self) -> None:
        dungeon = self._dungeon
        dice = dungeon.dice
        vacant = [each for each in self._entrances if dungeon.is_vacant(each.cell)]
        for _member in range(min(self._pack, len(vacant))):
            kind = self._kinds[dice.below(len(self._kinds))]
            dungeon.place(kind(), vacant.pop(dice.below(len(vacant))).cell)
