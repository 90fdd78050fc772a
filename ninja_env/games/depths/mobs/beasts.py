"""The animals of the upper floors."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.engine import Buff, Creature, DungeonElement
from ninja_env.engine.events import Warned
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Poison
from ninja_env.games.depths.hero import Hero, hero_of
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.items.supplies import Gold
from ninja_env.games.depths.mobs.mob import Mob


class Rat(Mob):
    """Weak, and everywhere."""

    name: ClassVar[str] = "rat"
    sign: ClassVar[str] = "r"
    floors: ClassVar[tuple[int, int]] = (1, 3)
    base_health: ClassVar[int] = 7
    base_attack: ClassVar[int] = 4
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        ................
        ................
        ..qq....ss......
        .q.....sqqs.....
        .q.....sqqS.....
        .q..ssssSSsss...
        ..qssSSSSSSRSs..
        ..sSSSSSSSSSSSq.
        ..SSSSSSSzSSw...
        ..SSSzSSSSz.....
        ...zzzzzzSz.....
        ...qqq...qq.....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ........ ........ ...www.. .twwwkw. .twwwwt. ..w..w.. ........"
    )


class Weasel(Mob):
    """Acts twice a turn, so there is no running from it."""

    name: ClassVar[str] = "weasel"
    sign: ClassVar[str] = "w"
    floors: ClassVar[tuple[int, int]] = (1, 5)
    base_health: ClassVar[int] = 5
    base_attack: ClassVar[int] = 3
    base_evasion: ClassVar[int] = 6
    base_worth: ClassVar[int] = 2
    speed: ClassVar[float] = 2.0
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        ................
        .ww.............
        ..ww............
        ..wy............
        .yyY......tY....
        .yY.......yyyy..
        .yY..yyy..yykyk.
        .yYyyyyyyyywww..
        ..YyyYYYyyww....
        ...yYYwwwYY.....
        ..YYO.....Ysww..
        .ww..........w..
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ........ .....yy. .y...yk. .yyyyyy. ..yyyy.. ..y..y.. ........"
    )


class Monkey(Mob):
    """Snatches gold or an item that is not equipped, and runs. It drops that when it dies."""

    name: ClassVar[str] = "monkey"
    sign: ClassVar[str] = "m"
    floors: ClassVar[tuple[int, int]] = (2, 7)
    base_health: ClassVar[int] = 9
    base_attack: ClassVar[int] = 3
    base_accuracy: ClassVar[int] = 12
    base_evasion: ClassVar[int] = 6
    base_worth: ClassVar[int] = 2
    sprite: ClassVar[str] = """
        ................
        ....g.g.........
        .....G...oooo...
        ...ggGG.ooooOO..
        ..gwgGGGoqqOqq..
        .gggGwGtoqkqkq..
        .gwGGGGTOqqqqq..
        .gGGwGGhOOtttt..
        ..GGGGhhGGOkt...
        ...hhhoooGGtt...
        .oo...ooOttO....
        .o...ooOOttOOt..
        .o..OoOOOOO.....
        ..OO.oO..oO.....
        .....ttt.ttt....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "...oo... ..otto.. ..tktk.. .soooo.. .ssooo.. ..oooo.. ..o..o.. ........"
    )

    def fight(self, hero: Hero) -> None:
        if not (self.hoard and self.step_away()):
            super().fight(hero)

    def on_attack(self, defender: Creature) -> None:
        if isinstance(defender, Hero) and defender.in_play and not self.hoard:
            booty = self._snatch(defender)
            if booty is not None:
                self.hoard.append(booty)
                self.dungeon.emit(Warned(f"The {self.name} steals the {booty.label()}!"))
                self.frighten()

    def die(self, killer: DungeonElement | Buff) -> None:
        if self.hoard and killer is self.dungeon.player:
            hero_of(self.dungeon).achieve(achievements.CATCH_THIEF)
        super().die(killer)

    def _snatch(self, hero: Hero) -> Loot | None:
        if hero.gold > 1:
            purse = Gold(hero.gold // 2)
            hero.gold -= purse.quantity
            return purse
        loose = [item for item in hero.backpack.items() if not item.is_worn(hero)]
        return hero.backpack.take_one(loose[self.dungeon.dice.below(len(loose))]) if loose else None


class Centipede(Mob):
    """Its bite is poisonous half the time. Kill it from afar."""

    name: ClassVar[str] = "centipede"
    sign: ClassVar[str] = "c"
    floors: ClassVar[tuple[int, int]] = (3, 8)
    base_health: ClassVar[int] = 13
    base_least: ClassVar[int] = 2
    base_attack: ClassVar[int] = 6
    base_accuracy: ClassVar[int] = 11
    base_defence: ClassVar[int] = 1
    base_worth: ClassVar[int] = 3
    poison_chance: ClassVar[float] = 0.5
    sprite: ClassVar[str] = """
        ................
        .........y...y..
        ..........y.y...
        .........qRRRR..
        ........qRyRRyw.
        ........RRRRRr..
        ......y.uuurw.w.
        .......yqRRy....
        ......y.uuu.y...
        .y.....yqRRy....
        ..y.....uuu.y...
        ..qRuqRuqRRy....
        .yRRuRRuRRr.y...
        ..rrurrurr......
        ..y.y.y.y.y.....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ..gggg.. .....g.. ..gggg.. ..g..... ..ggggr. .g.g.g.. ........"
    )

    def on_attack(self, defender: Creature) -> None:
        if self.dungeon.dice.chance(self.poison_chance):
            Poison().start(defender)
