"""Wands, whose bolts never miss and whose charges return."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.engine import Creature, Direction
from ninja_env.engine.events import Injured
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Burning, Invisibility, Slowness, cure
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import Loot, foe_at


class Wand(Loot):
    """Sends a bolt in a straight line. Armour is no help against it."""

    name: ClassVar[str] = "wand"
    sign: ClassVar[str] = "/"
    value: ClassVar[int] = 50
    frequency: ClassVar[int] = 1
    bolt: ClassVar[str] = "spark_fire"
    damage: ClassVar[int] = 0
    most_charges: ClassVar[int] = 3
    turns_a_charge: ClassVar[int] = 50
    sprite: ClassVar[str] = """
        ................
        ................
        ...........R....
        ..........RR..R.
        .........RoRRR..
        ........RoyoRR..
        ........RoywoR..
        ........RywwoR..
        ........yoyoR...
        .......oYYRR....
        ......oO........
        .....oO.........
        ....oO..........
        ...oO...........
        ..yY............
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ .....pp. .....pp. ....o... ...o.... ..o..... .o...... .pp....."
    )

    def __init__(self) -> None:
        super().__init__()
        self.charges = self.most_charges
        self._charging = 0

    def description(self) -> str:
        return (
            f"{super().description()} Damage: {self.damage} and half your rank. Charges: "
            f"{self.charges} of {self.most_charges}; one returns in {self.turns_a_charge} turns."
        )

    def glows(self) -> bool:
        return self.charges > 0

    def amount(self) -> int:
        return self.charges

    def aim_verb(self) -> str:
        return "zap" if self.charges > 0 else ""

    def aim(self, hero: Hero, direction: Direction) -> None:
        foe = foe_at(hero, self.launch(hero, direction, self.bolt))
        self.charges -= 1
        hero.achieve(achievements.ZAP_WAND)
        if foe is not None:
            cure(hero, Invisibility)
            foe.suffer(Injured(hero, foe, self.damage + hero.experience_rank // 2))
            self.afflict(foe, direction)

    def afflict(self, foe: Creature, direction: Direction) -> None:
        """Apply the bolt's effect, apart from its damage."""

    def on_turn(self) -> None:
        if self.charges < self.most_charges:
            self._charging += 1
            if self._charging == self.turns_a_charge:
                self._charging = 0
                self.charges += 1


class FireWand(Wand):
    """Sets its target on fire."""

    name: ClassVar[str] = "wand of fire"
    damage: ClassVar[int] = 2

    def afflict(self, foe: Creature, direction: Direction) -> None:
        Burning().start(foe)


class FrostWand(Wand):
    """Slows its target."""

    name: ClassVar[str] = "wand of frost"
    bolt: ClassVar[str] = "spark_frost"
    damage: ClassVar[int] = 3
    sprite: ClassVar[str] = """
        ................
        ................
        ..........w.....
        .......w..c..w..
        ........c.c.c...
        .........wwc....
        ......wccwwcccw.
        .........ccC....
        ........c.C.C...
        .......sS.C..c..
        ......sS..c.....
        .....Bb.........
        ....Bb..........
        ...Bb...........
        ..sS............
        ................
    """

    def afflict(self, foe: Creature, direction: Direction) -> None:
        Slowness().start(foe)


class GaleWand(Wand):
    """Blows its target three cells back, over whatever lies there."""

    name: ClassVar[str] = "wand of gales"
    bolt: ClassVar[str] = "spark_gale"
    damage: ClassVar[int] = 5
    push: ClassVar[int] = 3
    sprite: ClassVar[str] = """
        ................
        ................
        ........wwww....
        .......wggggw...
        ......wg....gw..
        ......wg.ww..g..
        ......wg..g..g..
        .......gG...gG..
        ........GgggG...
        .......yY.......
        ......tT........
        .....tT.........
        ....GG..........
        ...tT...........
        ..tT............
        ................
    """

    def afflict(self, foe: Creature, direction: Direction) -> None:
        dungeon = foe.dungeon
        for _ in range(self.push):
            behind = dungeon.grid.neighbour(foe.cell, direction)
            if dungeon.is_free(behind):
                dungeon.move(foe, behind)
