"""The enemies of the arena."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.engine import DIRECTIONS, STAY, Creature, Enemy
from ninja_env.engine.events import Attacked


class Touched(Attacked):
    """An enemy and the wizard met."""

    def describe(self) -> str:
        return f"The {self.source.name} touches the {self.target.name}, who loses a life."


class Intruder(Enemy):
    """Heads for the wizard, whom its touch costs a life. One fireball ends it.

    Attributes:
        first_level: The first level in which this class of enemy appears.
    """

    first_level: ClassVar[int] = 1

    def update(self) -> None:
        dungeon = self.dungeon
        direction = self.direction_to(dungeon.player)
        if direction == STAY:  # The path is blocked, so try a random direction.
            direction = dungeon.dice.below(len(DIRECTIONS))
        self.step(direction)

    def attack(self, other: Creature) -> None:
        other.suffer(Touched(self, other, self.attack_power))

    @property
    def alert(self) -> bool:
        return False  # It hunts from the start, so it never needs the alert mark.


class Ghoul(Intruder):
    """Shuffles toward the wizard, round whatever is in its way."""

    name: ClassVar[str] = "ghoul"
    sign: ClassVar[str] = "g"
    sprite: ClassVar[str] = """
        ................
        ................
        ......gggg......
        .....gggggG.....
        .....gRkgRk.....
        .....gggggG.....
        .....Ggkwkw.....
        ....zzGGGG......
        ...zSSSSzggggg..
        ...zSSSSzGG.G.g.
        ...zSzSSSgggg...
        ...zSSzSz...G...
        ....zSz.zz......
        ....gG..gG......
        ...ggG..ggG.....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..gggg.. ..gkgk.. ..gggg.. .gggggg. ..gggg.. ..gggg.. ..g..g.. ........"
    )


class Bat(Intruder):
    """Half as fast again as a ghoul."""

    name: ClassVar[str] = "bat"
    sign: ClassVar[str] = "b"
    speed: ClassVar[float] = 1.5
    first_level: ClassVar[int] = 2
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        ......P..P......
        .vv...pppp...vv.
        .pvv..RppR..vvp.
        .ppvv.pppp.vvpp.
        .pppvvpwwpvvppp.
        .pPpppppppppPp..
        .P.PpPppppPpP.P.
        ....P.PppP.P....
        ......P..P......
        ................
        ................
        ................
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ .p....p. .pp..pp. .pppppp. ..pkkp.. ...pp... ........ ........"
    )


class Boar(Intruder):
    """Charges at three times its pace while it has the wizard in a straight line."""

    name: ClassVar[str] = "boar"
    sign: ClassVar[str] = "p"
    first_level: ClassVar[int] = 3
    charge: ClassVar[int] = 3
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        .....u.u.u......
        ....uuuuuuu.u...
        ...uOOOOOOuuOu..
        .u.OOoOOOOOOOO..
        .uOOOOOOOOOOROw.
        ..OOOOOOOOuOOOw.
        ..OOOOOOOOuOwqq.
        ..uOOOOOOOuuwwq.
        ..uuuuuuuuuuu...
        ...Ou.u..Ou.u...
        ...Ou.u..Ou.u...
        ...zz.z..zz.z...
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ..rrr... .rrrrrr. .rrrrkr. .rrrrrs. .rrrrr.. .r...r.. ........"
    )

    def update(self) -> None:
        super().update()
        if self.alert:
            self.spend(self.interval // self.charge)

    def stride_ms(self) -> int:
        return int(self.interval // self.charge if self.alert else self.interval)

    @property
    def alert(self) -> bool:
        wizard = self.dungeon.player
        return self.gap_to(wizard) > 1 and self.line_to(wizard) != STAY
