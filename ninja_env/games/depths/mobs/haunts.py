"""The undead and supernatural mobs."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.engine import DIRECTIONS, STAY, Creature
from ninja_env.engine.events import Launched, Noted
from ninja_env.games.depths.buffs import Burning
from ninja_env.games.depths.combat import strike
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.mobs.mob import PASSIVE, Mob


class Archer(Mob):
    """Shoots along a clear row or column, but is feeble up close."""

    name: ClassVar[str] = "archer"
    sign: ClassVar[str] = "a"
    floors: ClassVar[tuple[int, int]] = (3, 10)
    base_health: ClassVar[int] = 11
    base_attack: ClassVar[int] = 3
    base_accuracy: ClassVar[int] = 12
    base_evasion: ClassVar[int] = 4
    base_worth: ClassVar[int] = 3
    arrow_bonus: ClassVar[int] = 5
    sprite: ClassVar[str] = """
        ................
        ...wwwww..oo....
        ..wwwwwws...o...
        ..wkkwkks...oO..
        ..wkRwkRs....o..
        ..swwkwws....o..
        ...wkwkw.....o..
        ....ks.RRtttttw.
        ..wwwwwwwwwwwo..
        ..wkkwkk.....o..
        ..w.wwws.....o..
        ....pppP....oO..
        ....pPpP....o...
        ....w..s..oO....
        ....ww.ss.......
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..sss... ..ksk.o. ..sss.o. ...ssso. ..sss.o. ...s..o. ..s.s... ........"
    )

    def fight(self, hero: Hero) -> None:
        dungeon = self.dungeon
        if self.gap_to(hero) == 1 or self.line_to(hero) == STAY:
            super().fight(hero)
            return
        dungeon.emit(Launched(f"The {self.name} shoots.", self, hero.position, "dart"))
        strike(self, hero, self.base_least, self.attack_power + self.arrow_bonus)


class Ooze(Mob):
    """A cut splits it in two, if there is room. Fire and frost do not."""

    name: ClassVar[str] = "ooze"
    sign: ClassVar[str] = "o"
    floors: ClassVar[tuple[int, int]] = (4, 9)
    base_health: ClassVar[int] = 26
    base_least: ClassVar[int] = 2
    base_attack: ClassVar[int] = 8
    base_accuracy: ClassVar[int] = 11
    base_evasion: ClassVar[int] = 0
    base_worth: ClassVar[int] = 4
    speed: ClassVar[float] = 0.75
    least_to_split: ClassVar[int] = 6
    sprite: ClassVar[str] = """
        ................
        ................
        ....vv..........
        ....vp..........
        ................
        ......vvvv......
        ....vvwwvvpp....
        ...vvwvvpppppp..
        ...vvvpwwppwwp..
        ..vvpppwkppwkp..
        ..vppppppppppP..
        ..vpvpppkkkkpP..
        .vppppppkpkppPP.
        .vppPpppppppPPP.
        ..PPPPP.PPPP.P..
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ........ ...33... ..3333.. .3k33k3. .333333. .333333. ........"
    )

    def on_defence(self, attacker: Creature) -> None:
        ways = [way for way in DIRECTIONS if self.likes(way)]
        if self.health < self.least_to_split or not ways:
            return
        dungeon = self.dungeon
        twin = type(self)()
        twin.max_health, twin.attack_power = self.max_health, self.attack_power
        twin.health, twin.worth = self.health // 2, self.worth // 2
        self.health -= twin.health
        self.worth -= twin.worth
        twin.hunt()
        dungeon.place(twin, dungeon.grid.neighbour(self.cell, ways[dungeon.dice.below(len(ways))]))
        dungeon.emit(Noted(f"The {self.name} splits in two.", self))


class Wisp(Mob):
    """Hard to hit, and its touch burns. Bolts never miss it."""

    name: ClassVar[str] = "wisp"
    sign: ClassVar[str] = "f"
    floors: ClassVar[tuple[int, int]] = (6, 10)
    base_health: ClassVar[int] = 20
    base_least: ClassVar[int] = 3
    base_attack: ClassVar[int] = 13
    base_accuracy: ClassVar[int] = 16
    base_evasion: ClassVar[int] = 24
    base_worth: ClassVar[int] = 6
    sprite: ClassVar[str] = """
        ................
        .......c........
        ...c..cc...c....
        .....ccwc.cc....
        ..c.ckkkkkkc....
        ..ccCwwwwwsCc.c.
        ..cCwwwwwwwsCc..
        .cCwwkkwwkkssC..
        .cCsskcsskcsSCc.
        .cCwwwwwwwwssCc.
        ..CsssskkkssSC..
        ..cCwwwwwwssC...
        ...CCkkkkkkC....
        ....CCcyYcC.....
        ......CyYC......
        ................
    """
    pixel_icon: ClassVar[str] = (
        "....c... ...cc... ..cccc.. .cksskc. .cssssc. ..cccc.. ...cc... ........"
    )

    def on_attack(self, defender: Creature) -> None:
        Burning().start(defender)


class Ronin(Mob):
    """Armoured against weak hits, and deadly. Ambush it."""

    name: ClassVar[str] = "ronin"
    sign: ClassVar[str] = "R"
    floors: ClassVar[tuple[int, int]] = (7, 10)
    base_health: ClassVar[int] = 44
    base_least: ClassVar[int] = 6
    base_attack: ClassVar[int] = 22
    base_defence: ClassVar[int] = 6
    base_accuracy: ClassVar[int] = 18
    base_evasion: ClassVar[int] = 6
    base_worth: ClassVar[int] = 9
    sprite: ClassVar[str] = """
        ................
        .....tty......w.
        ...tttyyyY....w.
        ..ttyyYyYYY...w.
        .tyyYyYyYYOO..w.
        ..OOOOOOOOO..ws.
        ....kwkkwk...ws.
        ....uTTTTu...ws.
        ..sSrSSSSrSz.ws.
        .sSSzRzzRzSSyyY.
        .RRRzSSSSzrztT..
        ..ttwwwwws...r..
        ...SSzSSzSz.....
        ...RRrRRrRr.....
        ...zzz..zzz.....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "...yy... .yyyyyy. ..tktks. .rrrr.s. .rrrrrs. ..rrrr.. ..r..r.. ........"
    )


class Statue(Mob):
    """Stands still until it is hurt. It is slow and very hard, and has a treasure inside."""

    name: ClassVar[str] = "statue"
    sign: ClassVar[str] = "S"
    roams: ClassVar[bool] = False
    base_health: ClassVar[int] = 24
    base_least: ClassVar[int] = 4
    base_attack: ClassVar[int] = 10
    base_defence: ClassVar[int] = 3
    base_accuracy: ClassVar[int] = 12
    base_evasion: ClassVar[int] = 0
    base_worth: ClassVar[int] = 5
    speed: ClassVar[float] = 0.5
    sprite: ClassVar[str] = """
        ................
        .......sS.sS....
        ......sssssSS...
        ..s..sSswwssss..
        .sws.SsSskyskys.
        .sSs.sSSsssszzs.
        .ssS.SsSswkkkw..
        ..sSSzSsSssssS..
        ...SssRRRRRRr...
        ...sssSSRRyRr...
        ..sswsSSzsRzS...
        ..sssSSzzsSzS...
        ..SSSsssSsswSs..
        .ssssssssssssSS.
        .SSGGSSSSSSGSzz.
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..www... .wwkww.. .wwwww.. ..wwww.. ..wwwww. .mmmmmm. .mmmmmm. ........"
    )

    def __init__(self) -> None:
        super().__init__()
        self.state = PASSIVE
